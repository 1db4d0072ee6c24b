use std::{fmt, iter, mem, ops::Deref};

use hecs::{Entity, World};

use crate::Pose;

/// The entity that this one hangs under. Only [`set_parent`] makes one.
#[derive(Debug, PartialEq, Eq)]
pub struct Parent(Entity);

impl Parent {
    /// The parent. It no longer exists if it was removed with a plain [`World::despawn`].
    pub fn entity(&self) -> Entity {
        self.0
    }
}

/// The entities that hang under this one, in order. Only [`set_parent`] makes one.
///
/// A child removed with a plain [`World::despawn`] may stay listed until the list is next sorted.
#[derive(Debug, PartialEq, Eq)]
pub struct Children(Vec<Entity>);

impl Deref for Children {
    type Target = [Entity];

    fn deref(&self) -> &[Entity] {
        &self.0
    }
}

/// Marks a root whose parent is not in the world just now, and that goes back under it when it is.
///
/// To end that wait, move the entity or call [`set_parent`] on it, with a parent or with `None`.
#[derive(Debug, PartialEq)]
pub struct AwaitsParent {
    translation: Option<[f32; 3]>,
}

impl AwaitsParent {
    /// The mark for an entity that begins to wait where it is now.
    pub fn new(world: &World, entity: Entity) -> Self {
        Self { translation: world.get::<&Pose>(entity).ok().map(|pose| pose.translation) }
    }

    /// Whether an entity has this mark, and has not been moved since it got it.
    pub fn holds_for(world: &World, entity: Entity) -> bool {
        world.get::<&Self>(entity).is_ok_and(|mark| *mark == Self::new(world, entity))
    }
}

/// Why [`set_parent`] refused. The world is as it was.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum HierarchyError {
    /// The child or the parent does not exist.
    NoSuchEntity(Entity),
    /// The child would become its own ancestor.
    Cycle {
        /// The entity that was to be moved.
        child: Entity,
        /// The requested parent: the child itself or one of its descendants.
        parent: Entity,
    },
}

impl fmt::Display for HierarchyError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoSuchEntity(entity) => {
                write!(f, "cannot set a parent: entity {entity:?} does not exist in this world")
            }
            Self::Cycle { child, parent } => write!(
                f,
                "cannot put entity {child:?} under {parent:?}: it would be its own ancestor; \
                 detach {parent:?} first"
            ),
        }
    }
}

impl std::error::Error for HierarchyError {}

/// Makes `child` the last child of `parent`, or a root if `parent` is `None`.
///
/// The child's [`Pose`] is left alone, so it is now relative to the new parent.
/// Adopting a root takes the same time however many children the parent has.
///
/// # Errors
///
/// If either entity does not exist, or the child would become its own ancestor.
pub fn set_parent(
    world: &mut World,
    child: Entity,
    parent: Option<Entity>,
) -> Result<(), HierarchyError> {
    if let Some(missing) = iter::once(child).chain(parent).find(|&e| !world.contains(e)) {
        return Err(HierarchyError::NoSuchEntity(missing));
    }
    if let Some(parent) = parent
        && (parent == child || world.satisfies::<&Children>(child))
        && lineage(world, parent).any(|ancestor| ancestor == child)
    {
        return Err(HierarchyError::Cycle { child, parent });
    }

    leave_parent(world, child);
    if world.satisfies::<&AwaitsParent>(child) {
        let _ = world.remove_one::<AwaitsParent>(child);
    }
    let Some(parent) = parent else {
        // Failing means that it was a root already.
        let _ = world.remove_one::<Parent>(child);
        return Ok(());
    };
    match world.query_one_mut::<&mut Children>(parent) {
        Ok(children) => children.0.push(child),
        Err(_) => world
            .insert_one(parent, Children(vec![child]))
            .map_err(|_| HierarchyError::NoSuchEntity(parent))?,
    }
    world.insert_one(child, Parent(parent)).map_err(|_| HierarchyError::NoSuchEntity(child))
}

/// Orders the children of `parent` by `key`. Children with equal keys keep their order.
///
/// `key` is called at most once for each child, and can read anything in the world except the list
/// being sorted, which is empty meanwhile.
pub fn sort_children_by_key<K: Ord>(
    world: &mut World,
    parent: Entity,
    mut key: impl FnMut(&World, Entity) -> K,
) {
    edit_children(world, parent, |world, list| list.sort_by_cached_key(|&child| key(world, child)));
}

/// Despawns `entity` and everything under it, and takes it off its parent's list.
///
/// Returns how many entities were despawned: none if `entity` was gone already.
pub fn despawn_recursive(world: &mut World, entity: Entity) -> usize {
    leave_parent(world, entity);
    let mut despawned = 0;
    // A work list, since a rope or a chain can be deeper than the call stack.
    let mut doomed = vec![entity];
    while let Some(next) = doomed.pop() {
        if let Ok(children) = world.query_one_mut::<&mut Children>(next) {
            let children = mem::take(&mut children.0);
            doomed.extend(children.into_iter().filter(|&c| parent_of(world, c) == Some(next)));
        }
        despawned += usize::from(world.despawn(next).is_ok());
    }
    despawned
}

/// `entity`, then its ancestors.
pub(crate) fn lineage(world: &World, entity: Entity) -> impl Iterator<Item = Entity> {
    // A `Parent` moved between entities by hand could close a loop, so the walk is bounded. The one
    // extra step is for an entity that is only reserved, which the world does not count.
    iter::successors(Some(entity), |&link| parent_of(world, link)).take(world.len() as usize + 1)
}

fn parent_of(world: &World, entity: Entity) -> Option<Entity> {
    world.get::<&Parent>(entity).ok().map(|parent| parent.0)
}

fn leave_parent(world: &mut World, child: Entity) {
    let Some(parent) = parent_of(world, child) else { return };
    // Taking the children off from the last on must not cost a pass over the list for each.
    if let Ok(mut children) = world.get::<&mut Children>(parent)
        && let [.., before, last] = children.0[..]
        && last == child
        && world.contains(before)
    {
        children.0.pop();
        return;
    }
    edit_children(world, parent, |_, list| list.retain(|&sibling| sibling != child));
}

/// Lends out the children that `parent` still has, and drops the component if none remain.
fn edit_children(world: &mut World, parent: Entity, edit: impl FnOnce(&World, &mut Vec<Entity>)) {
    let Ok(children) = world.query_one_mut::<&mut Children>(parent) else { return };
    let mut list = mem::take(&mut children.0);
    list.retain(|&child| parent_of(world, child) == Some(parent));
    edit(world, &mut list);
    if list.is_empty() {
        let _ = world.remove_one::<Children>(parent);
    } else if let Ok(children) = world.query_one_mut::<&mut Children>(parent) {
        children.0 = list;
    }
}
