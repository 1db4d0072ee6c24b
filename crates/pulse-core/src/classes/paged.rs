//! A list with gaps, kept in pages.

pub(crate) const PAGE: usize = 256;

/// Values by place. Growing never moves them, and a page is freed once it is empty, so values can
/// go from one list to another without needing room for both.
pub(crate) struct PagedVec<T> {
    pages: Vec<Page<T>>,
}

struct Page<T> {
    places: Vec<Option<T>>,
    held: usize,
}

impl<T> PagedVec<T> {
    pub(crate) fn new() -> Self {
        Self { pages: Vec::new() }
    }

    /// Has `next` make this many values or gaps.
    #[inline]
    pub(crate) fn filled(len: usize, mut next: impl FnMut() -> Option<T>) -> Self {
        let page = |start: usize| {
            let mut held = 0;
            let places = (start..len.min(start + PAGE)).map(|_| next().inspect(|_| held += 1));
            Page { places: places.collect(), held }
        };
        Self { pages: (0..len).step_by(PAGE).map(page).collect() }
    }

    /// Puts another's places after its own, whose number must be a multiple of [`PAGE`].
    pub(crate) fn append(&mut self, other: &mut Self) {
        self.pages.append(&mut other.pages);
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.pages.iter().all(|page| page.held == 0)
    }

    #[inline]
    pub(crate) fn get(&self, place: usize) -> Option<&T> {
        self.pages.get(place / PAGE)?.places.get(place % PAGE)?.as_ref()
    }

    #[inline]
    pub(crate) fn get_mut(&mut self, place: usize) -> Option<&mut T> {
        self.pages.get_mut(place / PAGE)?.places.get_mut(place % PAGE)?.as_mut()
    }

    #[inline]
    pub(crate) fn put(&mut self, place: usize, value: T) {
        if self.pages.len() <= place / PAGE {
            self.pages.resize_with(place / PAGE + 1, || Page { places: Vec::new(), held: 0 });
        }
        let page = &mut self.pages[place / PAGE];
        if page.places.len() <= place % PAGE {
            // Most classes have few values, so the first page starts small.
            let len = if place < PAGE { (place + 1).next_power_of_two() } else { PAGE };
            page.places.resize_with(len, || None);
        }
        page.held += usize::from(page.places[place % PAGE].replace(value).is_none());
    }

    #[inline]
    pub(crate) fn take(&mut self, place: usize) -> Option<T> {
        let page = self.pages.get_mut(place / PAGE)?;
        let value = page.places.get_mut(place % PAGE)?.take()?;
        page.held -= 1;
        if page.held == 0 {
            page.places = Vec::new();
        }
        Some(value)
    }
}
