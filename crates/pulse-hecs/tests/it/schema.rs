use pulse_hecs::prelude::*;

use crate::game::{Quests, assert_says};

#[test]
fn the_schema_lock_of_the_built_in_classes_holds() {
    // The link-time set has the classes of the other tests.
    let manager = SaveManager::<Hecs>::builder().without_linked().build().unwrap();
    manager.schema_lock().check(concat!(env!("CARGO_MANIFEST_DIR"), "/schema.lock")).unwrap();
}

#[test]
fn the_lock_lets_the_key_of_a_static_model_change_only_with_the_class_that_it_names() {
    #[derive(Default, serde::Serialize, serde::Deserialize, SaveData)]
    #[save(class = "play.Journal")]
    struct Journal {
        stage: u32,
    }

    impl SaveModel for Journal {
        type Host = Hecs;

        fn save(&mut self, _: &mut SaveContext<Hecs>) -> ModelResult {
            Ok(Step::Done)
        }

        fn load(&mut self, _: &mut LoadContext<Hecs>) -> ModelResult {
            Ok(Step::Done)
        }
    }

    let check = |old: &str, new: &str| {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("schema.lock");
        let builder = || SaveManager::<Hecs>::builder().without_linked();
        builder().static_model::<Quests>(old).build().unwrap().schema_lock().update(&path).unwrap();
        let patched =
            builder().static_model::<Journal>(new).redirect(Quests::CLASS, Journal::CLASS);
        patched.build().unwrap().schema_lock().update(&path).map(drop)
    };
    check("quests", "quests").unwrap();
    check(Quests::CLASS, Journal::CLASS).unwrap();
    for (old, new) in
        [("quests", "journal"), (Quests::CLASS, "journal"), ("quests", Journal::CLASS)]
    {
        assert_says(check(old, new).unwrap_err(), &[old, "no static model would get its value"]);
    }
}
