//! What has really happened. Saves are known by a number in their content, and never by the lineage
//! that Pulse gives them, so a fault in that lineage cannot hide itself.

use std::collections::BTreeSet;
use std::time::Duration;

use crate::device::{DEVICES, Release};
use crate::folder::File;

/// For each device, the number of the last of its saves that is known.
pub(crate) type News = [Option<usize>; DEVICES];

pub(crate) struct Save {
    pub(crate) parent: Option<usize>,
    pub(crate) device: usize,
    pub(crate) release: Release,
    pub(crate) play_time: Duration,
    /// The least that it knows of: the saves in the folder when its game was loaded.
    pub(crate) saves_at_load: BTreeSet<usize>,
    /// The most that it can know of: all that its device had heard of when it was written.
    pub(crate) news: News,
    /// Whether the game was told that it was saved.
    pub(crate) is_promised: bool,
    /// Whether it has been written again, by a restore or to resolve a conflict.
    pub(crate) is_rewritten: bool,
    /// Whether one of the exceptions to the promise holds for it.
    pub(crate) may_be_lost: bool,
}

#[derive(Default)]
pub(crate) struct History {
    /// A save's number is its index.
    pub(crate) saves: Vec<Save>,
    news: [News; DEVICES],
}

impl History {
    /// The save itself, its parent, and so on back to the start of its game.
    pub(crate) fn ancestry(&self, save: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(save), |save| self.saves[*save].parent)
    }

    /// The saves whose progress is in these. That does not reach back across a patch, since a
    /// migration may have a bug.
    pub(crate) fn progress_in(&self, saves: impl IntoIterator<Item = usize>) -> BTreeSet<usize> {
        let mut progress = BTreeSet::new();
        for save in saves {
            let release = self.saves[save].release;
            for ancestor in self.ancestry(save) {
                if self.saves[ancestor].release != release || !progress.insert(ancestor) {
                    break;
                }
            }
        }
        progress
    }

    /// Notes that a device has looked at these files, and returns all that it has heard of by now.
    pub(crate) fn hear<'a>(
        &mut self,
        device: usize,
        files: impl Iterator<Item = &'a File>,
    ) -> News {
        let news = &mut self.news[device];
        for file in files {
            let save = &self.saves[file.save];
            add_news(news, &save.news);
            news[save.device] = news[save.device].max(Some(file.save));
        }
        *news
    }

    pub(crate) fn note_rewritten(&mut self, save: usize, news: &News) {
        self.saves[save].is_rewritten = true;
        add_news(&mut self.saves[save].news, news);
    }

    /// Whether no other save can know of this one.
    pub(crate) fn is_unheard_of(&self, save: usize) -> bool {
        let Save { device, is_rewritten, .. } = self.saves[save];
        !is_rewritten && self.saves.iter().all(|other| other.news[device] < Some(save))
    }
}

fn add_news(news: &mut News, more: &News) {
    for (last, other) in news.iter_mut().zip(more) {
        *last = (*last).max(*other);
    }
}

/// The numbers of the saves that can be read from these files.
pub(crate) fn sound_saves<'a>(files: impl IntoIterator<Item = &'a File>) -> BTreeSet<usize> {
    files.into_iter().filter(|file| file.is_sound).map(|file| file.save).collect()
}
