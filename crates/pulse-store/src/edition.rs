//! How a patch shows, from one save of a playthrough to the next.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use pulse_format::{ClassName, LinkedClass, RandomId, SaveGame};
use xxhash_rust::xxh3::xxh3_64;

/// A hash of the name and version of every class in this program.
pub(crate) static THIS_BUILD: LazyLock<RandomId> = LazyLock::new(|| {
    let classes = LinkedClass::all().map(|linked| linked.class());
    let hashes = classes.map(|it| xxh3_64(format!("{} {}", it.name(), it.version()).as_bytes()));
    // A sum, since the linker puts them in any order.
    RandomId(hashes.fold(0, u64::wrapping_add))
});

/// The version of the game that made a save, as far as the save shows it.
#[derive(Clone, Debug)]
pub(crate) struct Edition {
    pub(crate) build: Option<RandomId>,
    game_version: Option<String>,
    /// The highest version of each class in the save.
    classes: BTreeMap<ClassName, u32>,
}

impl Edition {
    pub(crate) fn of(game: &SaveGame, build: Option<RandomId>) -> Self {
        let mut classes = BTreeMap::new();
        add_classes(game, &mut classes);
        Self { build, game_version: game.metadata().game_version.clone(), classes }
    }

    pub(crate) fn differs_from(&self, other: &Self) -> bool {
        let versions = self.game_version.as_ref().zip(other.game_version.as_ref());
        let has_changed = |(class, version): (&ClassName, &u32)| {
            other.classes.get(class).is_some_and(|theirs| theirs != version)
        };
        self.build != other.build
            || versions.is_some_and(|(ours, theirs)| ours != theirs)
            || self.classes.iter().any(has_changed)
    }
}

fn add_classes(game: &SaveGame, classes: &mut BTreeMap<ClassName, u32>) {
    let of_objects = game.objects().columns().iter().map(|column| column.layout());
    let of_values = game.keys().filter_map(|key| game.payload(key)).map(|value| value.layout());
    for layout in of_objects.chain(of_values) {
        for (class, version) in layout.nested().chain([(layout.class(), layout.version())]) {
            let highest = classes.entry(class.clone()).or_default();
            *highest = version.max(*highest);
        }
    }
    for nested in game.nested_keys().filter_map(|key| game.nested(key)) {
        add_classes(nested, classes);
    }
}
