//! Classes that serde does not show to a reader.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex};

use pulse_migrate::{DataErrorKind, Migration, MigratorBuilder, SaveData, Value};
use serde::{Deserialize, Serialize};

use crate::rules::rule_for;
use crate::{FALLBACKS, builder, check, class, lenient, plain, reload, saved};

// Version 2 changes what the field means, and version 3 its name.
class! { "hidden.Purse" 1 struct Crowns { money: u32 } }
class! { "hidden.Purse" 2 struct Pennies { money: u32 } }
class! { "hidden.Purse" 3 struct Wallet { pence: u64 } }

fn typed() -> MigratorBuilder {
    builder()
        .migration(Migration::new(|old: Crowns| Pennies { money: old.money * 100 }))
        .migration(Migration::new(|old: Pennies| Wallet { pence: old.money.into() }))
}

fn untyped() -> MigratorBuilder {
    let multiply = Migration::over_value(("hidden.Purse", 1), ("hidden.Purse", 2), |purse| {
        let money = purse.get_mut("money").unwrap();
        *money = Value::from(money.to::<u32>()? * 100);
        Ok(())
    });
    let rename = rule_for("hidden.Purse", 2, &[], &[("money", "pence")], &[]);
    builder().migration(multiply).migration(rename)
}

plain! {
    struct Inner<T> { purse: T }
    #[serde(tag = "t")]
    enum Tagged<T> { Empty, Named { purses: Vec<T> }, Whole(T) }
    #[serde(untagged)]
    enum Untagged<T> { Number(u8), Whole(T), Other(BTreeMap<String, u32>) }
}

/// Defines the holder once for each version of the purse, and loads the first as each of the others.
macro_rules! migrates {
    ($test:ident, $holder:item, |$purse:ident| $value:expr) => {
        #[test]
        fn $test() {
            macro_rules! version {
                ($module:ident, $type:ty, $make:expr) => {
                    mod $module {
                        use super::*;
                        type Purse = $type;
                        class! { "hidden.Holder" 1 $holder }

                        pub(super) fn holder() -> impl SaveData + PartialEq + std::fmt::Debug {
                            let $purse: fn(u32) -> Purse = $make;
                            $value
                        }
                    }
                };
            }
            version!(first, Crowns, |money| Crowns { money });
            version!(second, Pennies, |money| Pennies { money: money * 100 });
            version!(third, Wallet, |money| Wallet { pence: u64::from(money) * 100 });
            for (all, fallback) in
                [typed(), untyped()].iter().flat_map(|it| FALLBACKS.map(|f| (it, f)))
            {
                let all = all.clone().fallback(fallback);
                check(all.clone(), first::holder(), second::holder(), "1>2");
                check(all.clone(), first::holder(), third::holder(), "1>2 2>3");
                check(all.clone(), second::holder(), third::holder(), "2>3");
                check(all, second::holder(), second::holder(), "");
            }
            let refusal = refusal_without_migrations(first::holder(), second::holder());
            assert!(refusal.contains("fn pennies_v1_to_v2"), "{refusal}");
            let refusal = refusal_without_migrations(second::holder(), first::holder());
            assert!(refusal.contains("newer build"), "{refusal}");
        }
    };
}

fn refusal_without_migrations<A: SaveData, B: SaveData>(old: A, _: B) -> String {
    assert!(saved(&old).get::<B>("key").is_err());
    reload::<A, B>(builder(), &old).map(drop).unwrap_err().to_string()
}

migrates! {
    a_flattened_class_is_migrated,
    struct Holder { name: String, #[serde(flatten)] purse: Purse, spare: Purse },
    |purse| Holder { name: "hero".into(), purse: purse(9), spare: purse(1) }
}

migrates! {
    a_class_flattened_into_a_variant_or_an_option_is_migrated,
    enum Holder { Rich { level: u8, #[serde(flatten)] purse: Option<Box<Purse>> } },
    |purse| Holder::Rich { level: 2, purse: Some(purse(9).into()) }
}

migrates! {
    a_class_inside_a_flattened_struct_is_migrated,
    struct Holder { level: u8, #[serde(flatten)] rest: Inner<Option<Purse>> },
    |purse| Holder { level: 2, rest: Inner { purse: Some(purse(9)) } }
}

migrates! {
    a_class_under_a_tag_is_migrated,
    struct Holder(Vec<Tagged<Purse>>);,
    |purse| {
        let named = Tagged::Named { purses: vec![purse(1), purse(100)] };
        Holder(vec![Tagged::Empty, named, Tagged::Whole(purse(9))])
    }
}

migrates! {
    a_class_in_an_untagged_variant_is_migrated_though_a_later_variant_would_take_it,
    struct Holder(HashMap<u32, Untagged<Purse>>);,
    |purse| {
        let purses = (1..9).map(|key| (key, Untagged::Whole(purse(key))));
        Holder(purses.chain([(0, Untagged::Number(4))]).collect())
    }
}

#[test]
fn what_only_looks_like_an_old_class_is_left_alone() {
    plain! {
        struct Price { money: u32 }
        #[serde(tag = "t")]
        enum Offer<T> { Both { price: Price, purse: T } }
    }
    class! { "c" 1 struct Old(Offer<Crowns>, Price); }
    class! { "c" 1 struct New(Offer<Wallet>, Price); }
    let price = || Price { money: 3 };
    for all in [typed(), untyped()] {
        let old = Old(Offer::Both { price: price(), purse: Crowns { money: 9 } }, price());
        let new = New(Offer::Both { price: price(), purse: Wallet { pence: 900 } }, price());
        check(all, old, new, "1>2 2>3");
    }
}

#[test]
fn a_hidden_class_is_found_under_an_alias_and_not_where_a_default_is() {
    fn spare() -> Pennies {
        Pennies { money: 5 }
    }
    plain! {
        struct Renamed { #[serde(alias = "purse")] pouch: Pennies }
        struct Grown { purse: Pennies, #[serde(default = "spare")] spare: Pennies }
    }
    class! { "c" 1 struct Old { #[serde(flatten)] rest: Inner<Crowns> } }
    class! { "c" 1 struct Aliased { #[serde(flatten)] rest: Renamed } }
    class! { "c" 1 struct Defaulted { #[serde(flatten)] rest: Grown } }
    let old = Old { rest: Inner { purse: Crowns { money: 9 } } };
    let purse = Pennies { money: 900 };
    check(typed(), old.clone(), Aliased { rest: Renamed { pouch: purse.clone() } }, "1>2");
    check(typed(), old, Defaulted { rest: Grown { purse, spare: spare() } }, "1>2");
}

class! { "hidden.Player" 1 struct OldPlayer { name: String, #[serde(flatten)] purse: Crowns } }

fn old_player() -> OldPlayer {
    OldPlayer { name: "hero".into(), purse: Crowns { money: 9 } }
}

#[test]
fn a_hidden_class_is_migrated_once_whatever_its_holder_goes_through() {
    class! { "hidden.Player" 1 struct Kept { name: String, #[serde(flatten)] purse: Pennies } }
    class! { "hidden.Player" 2 struct Player { title: String, #[serde(flatten)] purse: Pennies } }
    class! { "c" 1 struct OldParty(Vec<OldPlayer>); }
    class! { "c" 1 struct Party(Vec<Player>); }
    class! { "c" 1 struct OldHidden(Tagged<OldPlayer>); }
    class! { "c" 1 struct Hidden(Tagged<Player>); }
    let new = || Player { title: "hero".into(), purse: Pennies { money: 900 } };
    let rename = rule_for("hidden.Player", 1, &[], &[("name", "title")], &[]);
    let by_type = Migration::new(|old: Kept| Player { title: old.name, purse: old.purse });
    for migration in [rename, by_type] {
        let all = typed().migration(migration);
        check(all.clone(), old_player(), new(), "1>2 1>2");
        check(all.clone(), OldParty(vec![old_player()]), Party(vec![new()]), "1>2 1>2");
        let old = OldHidden(Tagged::Named { purses: vec![old_player()] });
        check(all, old, Hidden(Tagged::Named { purses: vec![new()] }), "1>2 1>2");
    }

    let converting = Migration::over_value(("hidden.Player", 1), ("hidden.Player", 2), |player| {
        *player = Value::of(&Player { title: "hero".into(), purse: Pennies { money: 900 } })?;
        Ok(())
    });
    check(typed().migration(converting), old_player(), new(), "1>2");
}

#[test]
fn reinterpretation_never_skips_the_migration_of_a_hidden_class() {
    class! { "hidden.Player" 1 struct Player { level: u8, #[serde(flatten)] purse: Pennies } }
    let all = typed().fallback(pulse_migrate::MigrationFallback::ReinterpretByProperty);
    let error = reload::<_, Player>(all, &old_player()).unwrap_err().to_string();
    assert!(error.contains("without its migration") && error.contains("`Player`"), "{error}");
    let (copied, _) = reload::<_, Player>(lenient(), &old_player()).unwrap();
    assert_eq!(copied.purse.money, 9);
}

#[test]
fn a_class_with_no_name_of_its_own_is_migrated_in_wrappers_and_variants() {
    class! { "hidden.Size" 1 #[serde(transparent)] struct Was(u8); }
    class! { "hidden.Size" 2 #[serde(transparent)] struct Is(u8); }
    class! { "hidden.Size" 3 #[serde(transparent)] struct Text(String); }
    let all = builder()
        .migration(Migration::new(|old: Was| Is(old.0 + 1)))
        .migration(Migration::new(|old: Is| Text(old.0.to_string())));

    class! { "c" 1 struct Old(Arc<Was>, Vec<Option<Arc<Was>>>, u8); }
    class! { "c" 1 struct New(Arc<Is>, Vec<Option<Arc<Is>>>, u8); }
    class! { "c" 1 struct Later(Arc<Text>, Vec<Option<Arc<Text>>>, u8); }
    let old = Old(Was(1).into(), vec![None, Some(Was(2).into())], 7);
    let new = New(Is(2).into(), vec![None, Some(Is(3).into())], 7);
    let later = Later(Text("2".into()).into(), vec![None, Some(Text("3".into()).into())], 7);
    assert_eq!(saved(&old).get::<New>("key").unwrap_err().kind(), DataErrorKind::OlderVersion);
    check(all.clone(), old.clone(), new.clone(), "1>2");
    check(all.clone(), new.clone(), new, "");
    check(all.clone(), old, later, "1>2 2>3");

    class! { "hidden.Wrap" 1 #[serde(transparent)] struct OldWrap(Was); }
    class! { "hidden.Wrap" 1 #[serde(transparent)] struct Wrap(Is); }
    check(all.clone(), OldWrap(Was(1)), Wrap(Is(2)), "1>2");
    class! { "c" 1 struct OldWraps(Vec<OldWrap>); }
    class! { "c" 1 struct Wraps(Vec<Wrap>); }
    check(all.clone(), OldWraps(vec![OldWrap(Was(1))]), Wraps(vec![Wrap(Is(2))]), "1>2");

    class! { "c" 1 #[serde(untagged)] enum OldEither { Flag(bool), Size(Was) } }
    class! { "c" 1 #[serde(untagged)] enum Either { Flag(bool), Size(Is) } }
    check(all.clone(), OldEither::Size(Was(1)), Either::Size(Is(2)), "1>2");
    check(all.clone(), OldEither::Flag(true), Either::Flag(true), "");

    #[derive(Serialize, Deserialize, SaveData)]
    #[save(class = "c")]
    struct OldLocked(Arc<Mutex<Was>>);
    #[derive(Serialize, Deserialize, SaveData)]
    #[save(class = "c")]
    struct Locked(Arc<Mutex<Is>>);
    let (locked, _) = reload::<_, Locked>(all, &OldLocked(Mutex::new(Was(1)).into())).unwrap();
    assert_eq!(*locked.0.lock().unwrap(), Is(2));
}

#[test]
fn a_flattened_enum_is_migrated() {
    class! { "hidden.Mood" 1 enum WasMood { Cross(u8) } }
    class! { "hidden.Mood" 2 enum Mood { Angry(u8) } }
    class! { "c" 1 struct Old { level: u8, #[serde(flatten)] mood: WasMood } }
    class! { "c" 1 struct New { level: u8, #[serde(flatten)] mood: Mood } }
    let all = builder().migration(Migration::new(|WasMood::Cross(by)| Mood::Angry(by + 1)));
    let old = Old { level: 1, mood: WasMood::Cross(2) };
    check(all, old, New { level: 1, mood: Mood::Angry(3) }, "1>2");
}

#[test]
fn a_class_flattened_into_a_type_that_is_no_class_is_refused_until_that_is_one() {
    // Each release has a module, since both versions have the same fields and nothing else.
    mod old {
        use super::*;
        class! { "hidden.Rank" 1 pub(super) struct Rank { pub(super) rank: u8 } }
        plain! { pub(super) struct Knight { #[serde(flatten)] pub(super) rank: Rank } }
        class! { "c" 1 pub(super) struct Army(pub(super) Vec<Knight>); }
    }
    class! { "hidden.Rank" 2 struct Rank { rank: u8 } }
    plain! { struct Knight { #[serde(flatten)] rank: Rank } }
    class! { "c" 1 struct Army(Vec<Knight>); }
    let all = builder().migration(Migration::new(|old: old::Rank| Rank { rank: old.rank + 1 }));
    let old = old::Army(vec![old::Knight { rank: old::Rank { rank: 1 } }]);
    let error = reload::<_, Army>(all.clone(), &old).unwrap_err().to_string();
    assert!(error.contains("derive `SaveData` on the type that has the `flatten`"), "{error}");
    let new = Army(vec![Knight { rank: Rank { rank: 2 } }]);
    check(all.clone(), new.clone(), new, "");

    class! { "hidden.Knight" 1 struct Known { #[serde(flatten)] rank: Rank } }
    class! { "c" 1 struct KnownArmy(Vec<Known>); }
    check(all, old, KnownArmy(vec![Known { rank: Rank { rank: 2 } }]), "1>2");
}

/// Defines a release of a game whose items are trait objects.
macro_rules! release {
    ($module:ident, $version:literal, $field:ident, $($tagging:tt)*) => {
        mod $module {
            use super::*;

            #[typetag::serde($($tagging)*)]
            pub(super) trait Item {}

            class! { "hidden.Sword" $version pub(super) struct Sword { pub(super) $field: u32 } }
            class! { "hidden.Charges" $version #[serde(transparent)] pub(super) struct Charges(pub(super) u8); }
            class! { "hidden.Wand" 1 struct Wand { charges: Charges } }
            plain! { struct Stick { length: u32 } }

            #[typetag::serde]
            impl Item for Sword {}
            #[typetag::serde]
            impl Item for Wand {}
            #[typetag::serde]
            impl Item for Stick {}

            #[derive(Serialize, Deserialize, SaveData)]
            #[save(class = "hidden.Hero")]
            pub(super) struct Hero(Vec<Box<dyn Item>>);

            pub(super) fn heroes(damage: u32, charges: u8) -> [Hero; 2] {
                let sword = || Box::new(Sword { $field: damage });
                let wand = Box::new(Wand { charges: Charges(charges) });
                [Hero(vec![sword()]), Hero(vec![Box::new(Stick { length: 7 }), sword(), wand])]
            }
        }
    };
}

macro_rules! trait_objects {
    ($module:ident, $($tagging:tt)*) => {
        mod $module {
            use super::*;

            release!(first, 1, damage, $($tagging)*);
            release!(second, 2, damage, $($tagging)*);
            release!(third, 3, harm, $($tagging)*);

            fn loads_as<A: SaveData, B: SaveData>(old: [A; 2], new: [B; 2]) {
                let all = builder()
                    .migration(Migration::new(|old: first::Sword| second::Sword { damage: old.damage * 10 }))
                    .migration(Migration::new(|old: second::Sword| third::Sword { harm: old.damage }))
                    .migration(Migration::new(|old: first::Charges| second::Charges(old.0 + 1)))
                    .migration(Migration::new(|old: second::Charges| third::Charges(old.0)));
                for (old, new) in old.iter().zip(&new) {
                    let (loaded, _) = reload::<A, B>(all.clone(), old).unwrap();
                    assert_eq!(Value::of(&loaded).unwrap(), Value::of(new).unwrap());
                }
            }

            #[test]
            fn a_class_behind_a_trait_object_is_migrated() {
                loads_as(first::heroes(7, 1), second::heroes(70, 2));
                loads_as(first::heroes(7, 1), third::heroes(70, 2));
                loads_as(second::heroes(70, 2), second::heroes(70, 2));
            }
        }
    };
}

trait_objects!(externally_tagged,);
trait_objects!(internally_tagged, tag = "type");
trait_objects!(adjacently_tagged, tag = "type", content = "value");

class! { "hidden.Coins" 1 struct OldCoins { coins: u32 } }

/// A save whose record has the field `coins` and lists no class.
fn unlisted<const VERSION: u32>() -> impl SaveData {
    #[derive(Serialize, Deserialize)]
    struct Record<const VERSION: u32>(BTreeMap<String, u32>);
    impl<const VERSION: u32> SaveData for Record<VERSION> {
        const CLASS: &'static str = "hidden.Bank";
        const VERSION: u32 = VERSION;
    }
    Record::<VERSION>([("coins".into(), 9)].into())
}

#[test]
fn a_version_that_the_save_does_not_give_is_asked_for() {
    class! { "hidden.Coins" 2 struct Coins { coins: u32 } }
    class! { "hidden.Bank" 1 struct Bank { #[serde(flatten)] coins: Coins } }
    let all = builder().migration(Migration::new(|old: OldCoins| Coins { coins: old.coins * 100 }));
    for fallback in FALLBACKS {
        let error = reload::<_, Bank>(all.clone().fallback(fallback), &unlisted::<1>());
        let error = error.unwrap_err().to_string();
        assert!(
            error.contains("version 1 or 2") && error.contains("assumed_version = 1"),
            "{error}"
        );
    }
    // With no migration, none can be skipped.
    check(builder(), unlisted::<1>(), Bank { coins: Coins { coins: 9 } }, "");
}

#[test]
fn a_version_that_the_save_does_not_give_can_be_declared() {
    macro_rules! assuming {
        ($version:literal gives $coins:literal $changes:literal) => {{
            class! { "hidden.Coins" 2 #[save(assumed_version = $version)] struct Coins { coins: u32 } }
            class! { "hidden.Bank" 1 struct Bank { #[serde(flatten)] coins: Coins } }
            let migration = Migration::new(|old: OldCoins| Coins { coins: old.coins * 100 });
            let bank = Bank { coins: Coins { coins: $coins } };
            check(builder().migration(migration.clone()), unlisted::<1>(), bank.clone(), $changes);
            check(builder().migration(migration), bank.clone(), bank, "");
        }};
    }
    assuming!(1 gives 900 "1>2");
    assuming!(2 gives 9 "");
}

#[test]
fn a_version_that_the_save_does_not_give_is_told_by_its_shape() {
    class! { "hidden.Coins" 2 struct Coins { cents: u32 } }
    class! { "hidden.Bank" 1 struct Bank { #[serde(flatten)] coins: Coins } }
    let all = builder().migration(Migration::new(|old: OldCoins| Coins { cents: old.coins * 100 }));
    check(all, unlisted::<1>(), Bank { coins: Coins { cents: 900 } }, "1>2");
}

#[test]
fn a_holder_that_was_raised_with_its_hidden_class_needs_no_declaration() {
    class! { "hidden.Coins" 2 struct Coins { coins: u32 } }
    class! { "hidden.Bank" 1 struct OldBank { #[serde(flatten)] coins: OldCoins } }
    class! { "hidden.Bank" 2 struct Bank { #[serde(flatten)] coins: Coins } }
    let convert = |old: OldCoins| Coins { coins: old.coins * 100 };
    let all = builder()
        .migration(Migration::new(convert))
        .migration(Migration::new(move |old: OldBank| Bank { coins: convert(old.coins) }));
    check(all.clone(), unlisted::<1>(), Bank { coins: Coins { coins: 900 } }, "1>2");
    check(all, unlisted::<2>(), Bank { coins: Coins { coins: 9 } }, "");
}
