//! One release of the game, running, beside what the reference says of it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use fastrand::Rng;
use hecs::{Entity, World};
use pulse_hecs::prelude::*;

use super::classes::Content;
use super::design::{Design, Id, Sort};
use super::lines::{self, Line};
use super::reference::{Fact, Facts, Reference};
use crate::release::builder;

pub(super) const LOADS: [&str; 3] =
    ["a load", "a merge", "a load into a game that has been played"];

pub(super) struct Session {
    pub(super) design: Arc<Design>,
    pub(super) manager: SaveManager<Hecs>,
    pub(super) world: World,
    /// Those that are in the world.
    pub(super) scopes: BTreeSet<Id>,
    pub(super) reference: Reference,
}

/// With the names of every level. A tag that only play gives has to be listed by hand.
pub(super) fn schema_lock(design: &Design, lines: &[Line]) -> Result<SchemaLock, SaveError> {
    let manager = manager(&Arc::new(design.clone()), lines, None)?;
    let mut lock = manager.schema_lock();
    for scope in design.all(Sort::Scope).into_iter().map(Some).chain([None]) {
        let mut world = World::new();
        build_level(design, scope, &mut world);
        lock = lock.names(manager.names_in(&world));
    }
    Ok(lock.names(design.all(Sort::Tag).into_iter().map(|tag| SavedName::tag(design.name(tag)))))
}

fn manager(
    design: &Arc<Design>,
    lines: &[Line],
    budget: Option<Duration>,
) -> Result<SaveManager<Hecs>, SaveError> {
    let mut builder = lines::add_all(builder(), lines).frame_budget(budget).worker(drop);
    for part in design.parts.values() {
        builder = part.of.as_part().register(builder, part.follows_level);
    }
    for (id, model) in &design.statics {
        builder = model.of.as_static().register(builder, design.name(*id));
    }
    for kind in design.all(Sort::Kind) {
        let has_poses = design.has_poses;
        builder =
            builder.spawner(design.name(kind), move |world, it| Ok(spawn(world, it, has_poses)));
    }
    let for_scopes = design.clone();
    let builder = builder.rebuild_scopes(move |world, scope| {
        let mut scopes = for_scopes.all(Sort::Scope).into_iter();
        build_level(&for_scopes, scopes.find(|id| scope == for_scopes.name(*id)), world);
        Ok(())
    });
    let design = design.clone();
    let builder = builder.rebuild_unscoped(move |world| {
        build_level(&design, None, world);
        Ok(())
    });
    builder.build()
}

pub(super) fn spawn(world: &mut World, saveable: Saveable, has_pose: bool) -> Entity {
    if has_pose { world.spawn((saveable, Pose::IDENTITY)) } else { world.spawn((saveable,)) }
}

fn build_level(design: &Design, scope: Option<Id>, world: &mut World) {
    if let Some(scope) = scope {
        world.spawn((Saveable::scope_root(design.name(scope)),));
    }
    for (id, placed) in
        design.level.iter().filter(|(_, it)| it.owner.is_none() && it.scope == scope)
    {
        let name = design.name(*id);
        let mut saveable = name.parse().map_or_else(|_| Saveable::named(name), Saveable::placed);
        if let Some(scope) = scope {
            saveable = saveable.in_scope(design.name(scope));
        }
        if let Some(kind) = placed.kind {
            saveable = saveable.with_kind(design.name(kind));
        }
        for tag in &placed.tags {
            saveable = saveable.with_tag(design.name(*tag));
        }
        let inner = design.inner_of(*id).map(|inner| (inner, saveable.inner("lid")));
        for (id, saveable) in inner.into_iter().chain([(*id, saveable)]) {
            let entity = spawn(world, saveable, design.has_poses);
            for (part, holder) in &design.parts {
                let content = design.as_placed(id, *part).map(|it| content(design, &it, world));
                holder.of.as_part().set(world, entity, content);
            }
        }
    }
}

pub(super) fn find(world: &World, id: SaveId) -> Option<Entity> {
    let mut query = world.query::<(Entity, &Saveable)>();
    query.iter().find(|(_, saveable)| saveable.id() == id).map(|(entity, _)| entity)
}

/// The objects that the facts have handles of are in the world.
pub(super) fn content(design: &Design, facts: &Facts, world: &World) -> Content {
    let mut content = Content::default();
    for (&field, fact) in facts {
        match *fact {
            Fact::Number(number) => _ = content.numbers.insert(field, number),
            Fact::SaveId(object) => _ = content.ids.insert(field, design.save_id(object)),
            Fact::Handle(object) => {
                content.handles.insert(field, find(world, design.save_id(object)).unwrap());
            }
        }
    }
    content
}

#[track_caller]
fn assert_harmless(report: &Report) {
    // The player keeps references to what is gone, and the level may have moved an object away.
    let harmless = [ProblemKind::DanglingReference, ProblemKind::NotPlaced];
    assert!(report.problems().iter().all(|problem| harmless.contains(&problem.kind())), "{report}");
}

impl Session {
    /// A new game, with some of its scopes in the world.
    pub(super) fn start(design: &Design, lines: &[Line], rng: &mut Rng) -> Self {
        let design = Arc::new(design.clone());
        let mut session = Self {
            manager: manager(&design, lines, (rng.u8(..3) == 0).then_some(Duration::ZERO)).unwrap(),
            design,
            world: World::new(),
            scopes: BTreeSet::new(),
            reference: Reference::default(),
        };
        build_level(&session.design, None, &mut session.world);
        session.sync();
        for scope in session.design.all(Sort::Scope).into_iter().filter(|_| rng.bool()) {
            session.enter(scope);
        }
        session
    }

    pub(super) fn sync(&mut self) {
        assert_harmless(&self.manager.sync(&mut self.world));
        self.reference.arrive(&self.design, &self.scopes);
    }

    pub(super) fn enter(&mut self, scope: Id) {
        build_level(&self.design, Some(scope), &mut self.world);
        self.scopes.insert(scope);
        self.sync();
    }

    pub(super) fn leave(&mut self, scope: Id) {
        assert_harmless(
            &self.manager.leave_scope(&mut self.world, self.design.name(scope)).unwrap(),
        );
        self.scopes.remove(&scope);
    }

    /// Through the bytes of a file.
    pub(super) fn save(&mut self) -> (SaveGame, Reference) {
        let save = self.manager.save_game(&mut self.world).unwrap();
        (SaveGame::from_bytes(&save.to_bytes().unwrap()).unwrap(), self.reference.clone())
    }

    pub(super) fn load(
        &mut self,
        save: &SaveGame,
        reference: &Reference,
        how: fn(SaveGame) -> Load,
    ) {
        self.manager.start(how(save.clone()));
        while self.manager.status() != Status::Idle {
            for finished in self.manager.tick(&mut self.world) {
                assert_harmless(&finished.into_result().unwrap());
            }
        }
        self.reference = reference.clone();
        self.sync();
    }

    /// Loads in one of the ways that have to give the same world, and says which.
    pub(super) fn load_somehow(
        &mut self,
        save: &SaveGame,
        reference: &Reference,
        rng: &mut Rng,
    ) -> &'static str {
        let way = rng.usize(..LOADS.len());
        match way {
            0 => self.load(save, reference, Load::game),
            1 => self.load(save, reference, |save| Load::game(save).merge()),
            _ => {
                self.load(save, reference, Load::game);
                self.play(8, rng);
                self.load(save, reference, Load::game);
            }
        }
        LOADS[way]
    }

    /// Enters every scope, so that all that the save holds can be checked.
    pub(super) fn tour(&mut self) {
        for scope in self.design.all(Sort::Scope) {
            if !self.scopes.contains(&scope) {
                self.enter(scope);
            }
        }
        self.check();
    }

    pub(super) fn check(&self) {
        let Self { design, world, reference, .. } = self;
        let present = reference.present(design, &self.scopes);
        let mut query = world.query::<&Saveable>();
        let objects = query.iter().filter(|saveable| !saveable.is_scope_root());
        let mut seen =
            Vec::from_iter(objects.map(|saveable| (saveable.id(), saveable.to_string())));
        for id in &present {
            let place = seen.iter().position(|(seen, _)| *seen == design.save_id(*id));
            seen.remove(
                place.unwrap_or_else(|| panic!("{id} is missing: {:?}", reference.objects[id])),
            );
        }
        assert_eq!(seen, [], "these should not be in the world");

        let entities = present.iter().map(|id| (*id, find(world, design.save_id(*id)).unwrap()));
        let entities = BTreeMap::from_iter(entities);
        for id in present {
            self.check_object(id, &entities);
        }
        for (id, model) in &design.statics {
            let content = model.of.as_static().get(&self.manager, design.name(*id));
            let facts = reference.statics[id].as_ref();
            assert!(
                self.fits(Some(&content), facts, &entities),
                "{model:?}: {content:?}, not {facts:?}"
            );
        }
    }

    fn check_object(&self, id: Id, entities: &BTreeMap<Id, Entity>) {
        let Self { design, world, reference, .. } = self;
        let object = &reference.objects[&id];
        let saveable = world.get::<&Saveable>(entities[&id]).unwrap();
        let about = format_args!("{} is {id}: {object:?}", *saveable);
        let name = |id: Option<Id>| id.map(|id| design.name(id));
        assert_eq!(saveable.kind().map(|kind| kind.as_str()), name(object.kind), "{about}");
        assert_eq!(saveable.scope().map(|scope| scope.as_str()), name(object.scope), "{about}");
        let tags =
            design.all(Sort::Tag).into_iter().filter(|tag| saveable.has_tag(design.name(*tag)));
        assert_eq!(BTreeSet::from_iter(tags), object.tags, "{about}");
        assert!(design.free_names.iter().all(|(_, name)| !saveable.has_tag(name)), "{about}");

        if object.parent.is_none_or(|parent| !reference.removed.contains(&parent)) {
            let parent = world.get::<&Parent>(entities[&id]).ok().map(|parent| parent.entity());
            assert_eq!(parent, object.parent.and_then(|it| entities.get(&it).copied()), "{about}");
        }
        for (part, holder) in &design.parts {
            let content = holder.of.as_part().get(world, entities[&id]);
            let fits = self.fits(content.as_ref(), object.parts[part].as_ref(), entities);
            assert!(fits, "part {part}, {holder:?}, is {content:?}\n{about}");
        }
    }

    fn fits(
        &self,
        content: Option<&Content>,
        facts: Option<&Facts>,
        entities: &BTreeMap<Id, Entity>,
    ) -> bool {
        let (Some(content), Some(facts)) = (content, facts) else {
            return content.is_none() && facts.is_none();
        };
        let fits = |(field, fact): (&Id, &Fact)| match *fact {
            Fact::Number(number) => content.numbers.get(field) == Some(&number),
            Fact::Handle(id) | Fact::SaveId(id) if self.reference.removed.contains(&id) => true,
            Fact::SaveId(id) => content.ids.get(field) == Some(&self.design.save_id(id)),
            Fact::Handle(id) => content.handles.get(field).is_some_and(|handle| {
                entities.get(&id).map_or(!self.world.contains(*handle), |entity| entity == handle)
            }),
        };
        let count = content.numbers.len() + content.handles.len() + content.ids.len();
        count == facts.len() && facts.iter().all(fits)
    }
}
