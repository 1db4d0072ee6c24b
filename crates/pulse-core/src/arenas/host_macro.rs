//! The macro that writes a host from a list of arenas.

/// Implements [`Host`](crate::Host) and [`Access`](crate::Access) for a struct of
/// [arenas](crate::arenas::Arena), and so gives it the methods of
/// [`ArenaWorld`](crate::arenas::ArenaWorld).
///
/// ```
/// use pulse_core::arenas::Saveables;
/// use slotmap::SlotMap;
///
/// slotmap::new_key_type! { struct CreatureKey; }
/// struct Creature { burning: Option<Burning> }
/// struct Tree { burning: Option<Burning> }
/// struct Burning;
///
/// struct World {
///     creatures: SlotMap<CreatureKey, Creature>,
///     trees: Vec<Option<Tree>>,
///     saveables: Saveables,
/// }
///
/// pulse_core::arena_host!(World {
///     saveables: saveables,
///     arenas: { creatures[CreatureKey]: Creature, trees: Tree },
///     components: { Burning: creatures.burning | trees.burning },
/// });
/// ```
///
/// - `saveables` names the field that holds the [`Saveables`](crate::arenas::Saveables).
/// - `arenas` names each arena's field, its key if it has one, and its item. No two arenas have the
///   same key or item. An item is a component that its object always has, so it can be saved whole.
/// - `components` is optional. It names fields of items that are an `Option` of a component.
/// - `host` is optional, and comes last. It holds further methods of `Host`, such as `parent`.
#[macro_export]
macro_rules! arena_host {
    ($world:ty {
        saveables: $saveables:ident,
        arenas: { $($arena:ident $([$key:ty])?: $item:ty),+ $(,)? }
        $(, components: { $($component:ty: $($holder:ident.$field:ident)|+),* $(,)? })?
        $(, host: { $($method:tt)* })?
        $(,)?
    }) => {
        const _: () = {
            #[allow(non_camel_case_types)]
            enum __Number { $($arena),+ }

            $crate::arena_host! {
                @host $world, $saveables, [$($arena)+], [$($($key,)?)+], $($($method)*)?
            }
            $($crate::arena_host!(@arena $world, $arena, $item $(, $key)?);)+
            $($($crate::arena_host!(@component $world, $component, $($holder.$field)+);)*)?
        };
    };

    (@host $world:ty, $saveables:ident, [$($arena:ident)+], [$($key:ty,)*], $($method:tt)*) => {
        impl $crate::Host for $world {
            type World = Self;
            type Object = $crate::arenas::Handle;

            const OBJECT_IS_OWN_TYPE: bool = true;

            fn handle_types() -> ::std::vec::Vec<$crate::HandleType> {
                let keys = [$($crate::HandleType::of::<$key>(),)*];
                $crate::arenas::Handle::types().into_iter().chain(keys).collect()
            }

            fn index(handle: Self::Object) -> u32 {
                handle.index([$(__Number::$arena),+].len() as u32)
            }

            fn placeholder(number: u32) -> Self::Object {
                $crate::arenas::Handle::placeholder(number)
            }

            fn contains(world: &Self, handle: Self::Object) -> bool {
                $($crate::arena_host!(@item world.$arena, handle).is_some())||+
            }

            fn each_saveable(world: &Self, mut visit: impl FnMut(Self::Object, &$crate::Saveable)) {
                $(for (handle, _) in $crate::arena_host!(@items world.$arena) {
                    if let Some(saveable) = world.$saveables.get(handle) {
                        visit(handle, saveable);
                    }
                })+
            }

            fn saveable(
                world: &Self,
                handle: Self::Object,
            ) -> Option<impl ::std::ops::Deref<Target = $crate::Saveable>> {
                let is_alive = <Self as $crate::Host>::contains(world, handle);
                world.$saveables.get(handle).filter(|_| is_alive)
            }

            fn set_saveable(world: &mut Self, handle: Self::Object, saveable: $crate::Saveable) {
                if <Self as $crate::Host>::contains(world, handle) {
                    world.$saveables.set(handle, saveable);
                }
            }

            fn despawn(world: &mut Self, handle: Self::Object) {
                // A list and no recursion, since a save can hold a chain of any length.
                let mut doomed = ::std::vec![handle];
                doomed.retain(|handle| <Self as $crate::Host>::contains(world, *handle));
                let mut next = 0;
                while let Some(&parent) = doomed.get(next) {
                    // There are none unless the game has added a hierarchy under `host`.
                    doomed.extend(<Self as $crate::Host>::children(world, parent));
                    next += 1;
                }
                for handle in doomed.into_iter().rev() {
                    <Self as $crate::Host>::set_parent(world, handle, None);
                    $(if let Some(place) = handle.place_in(__Number::$arena as u32) {
                        $crate::arenas::Arena::remove_item(&mut world.$arena, place);
                    })+
                }
            }

            $($method)*
        }
    };

    (@arena $world:ty, $arena:ident, $item:ty $(, $key:ty)?) => {
        $(impl $crate::arenas::HasKey<$key> for $world {
            const NUMBER: u32 = __Number::$arena as u32;
        })?

        impl $crate::arenas::HasArena<$item> for $world {
            type Key = $crate::arena_host!(@key $($key)?);

            const NUMBER: u32 = __Number::$arena as u32;

            fn arena_mut(&mut self) -> &mut impl $crate::arenas::Arena<
                Item = $item,
                Key = $crate::arena_host!(@key $($key)?),
            > {
                &mut self.$arena
            }
        }

        impl $crate::Access<$item> for $world {
            type Ref<'w> = &'w $item;

            fn get(world: &Self, handle: Self::Object) -> Option<&$item> {
                $crate::arena_host!(@item world.$arena, handle)
            }

            fn each(world: &Self, mut visit: impl FnMut(Self::Object, &$item)) {
                for (handle, item) in $crate::arena_host!(@items world.$arena) {
                    visit(handle, item);
                }
            }

            fn insert(world: &mut Self, handle: Self::Object, item: $item) {
                <Self as $crate::Access<$item>>::modify(world, handle, |old| *old = item);
            }

            // The item is the object itself, so only `despawn` can take it away.
            fn remove(_: &mut Self, _: Self::Object) {}

            fn modify(
                world: &mut Self,
                handle: Self::Object,
                change: impl FnOnce(&mut $item),
            ) -> bool {
                let Some(item) = $crate::arena_host!(@item_mut world.$arena, handle) else {
                    return false;
                };
                change(item);
                true
            }
        }
    };

    (@component $world:ty, $component:ty, $($arena:ident.$field:ident)+) => {
        impl $crate::Access<$component> for $world {
            type Ref<'w> = &'w $component;

            fn get(world: &Self, handle: Self::Object) -> Option<&$component> {
                $(if let Some(item) = $crate::arena_host!(@item world.$arena, handle) {
                    return item.$field.as_ref();
                })+
                None
            }

            fn each(world: &Self, mut visit: impl FnMut(Self::Object, &$component)) {
                $(for (handle, item) in $crate::arena_host!(@items world.$arena) {
                    if let Some(component) = &item.$field {
                        visit(handle, component);
                    }
                })+
            }

            fn insert(world: &mut Self, handle: Self::Object, component: $component) {
                $(if let Some(item) = $crate::arena_host!(@item_mut world.$arena, handle) {
                    item.$field = Some(component);
                    return;
                })+
            }

            fn remove(world: &mut Self, handle: Self::Object) {
                $(if let Some(item) = $crate::arena_host!(@item_mut world.$arena, handle) {
                    item.$field = None;
                })+
            }

            fn modify(
                world: &mut Self,
                handle: Self::Object,
                change: impl FnOnce(&mut $component),
            ) -> bool {
                $(if let Some(item) = $crate::arena_host!(@item_mut world.$arena, handle) {
                    return item.$field.as_mut().map(change).is_some();
                })+
                false
            }
        }
    };

    (@key) => { $crate::arenas::Handle };
    (@key $key:ty) => { $key };

    (@item $world:ident.$arena:ident, $handle:ident) => {
        $handle
            .place_in(__Number::$arena as u32)
            .and_then(|place| $crate::arenas::Arena::item(&$world.$arena, place))
    };
    (@item_mut $world:ident.$arena:ident, $handle:ident) => {
        $handle
            .place_in(__Number::$arena as u32)
            .and_then(|place| $crate::arenas::Arena::item_mut(&mut $world.$arena, place))
    };
    (@items $world:ident.$arena:ident) => {
        $crate::arenas::Arena::items(&$world.$arena).map(|(place, item)| {
            ($crate::arenas::Handle::new(__Number::$arena as u32, place), item)
        })
    };
}
