//! What the player does, to the world and to the reference alike.

use fastrand::Rng;
use hecs::Entity;
use pulse_hecs::prelude::*;

use super::design::{Id, PLAYER, Sort};
use super::reference::{Fact, Facts, Object};
use super::session::{Session, content, find, spawn};

impl Session {
    pub(super) fn play(&mut self, moves: usize, rng: &mut Rng) {
        for _ in 0..moves {
            let present = self.reference.present(&self.design, &self.scopes);
            let id = present[rng.usize(..present.len())];
            // A move that does not suit the object is left out.
            let _ = match rng.u8(..16) {
                0..=4 => self.change_part(id, &present, rng),
                5..=6 => self.change_static(&present, rng),
                7..=8 => self.spawn_object(&present, rng),
                9 => self.destroy(id, rng),
                10 => self.carry(id, rng),
                11..=12 => self.add_tag(id, rng),
                _ => self.travel(rng),
            };
            self.reference.note_untouched(&self.design, id);
            self.sync();
        }
    }

    fn entity(&self, id: Id) -> Entity {
        find(&self.world, self.design.save_id(id)).unwrap_or_else(|| panic!("{id} is missing"))
    }

    fn object(&mut self, id: Id) -> &mut Object {
        self.reference.objects.get_mut(&id).unwrap()
    }

    fn change_part(&mut self, id: Id, present: &[Id], rng: &mut Rng) -> Option<()> {
        let (&part, holder) = rng.choice(&self.design.parts)?;
        let is_removed = holder.is_optional && rng.u8(..3) == 0;
        let facts = (!is_removed).then(|| random_facts(&holder.fields, present, true, rng));
        let content = facts.as_ref().map(|facts| content(&self.design, facts, &self.world));
        let entity = self.entity(id);
        holder.of.as_part().set(&mut self.world, entity, content);
        self.object(id).parts.insert(part, facts);
        Some(())
    }

    fn change_static(&mut self, present: &[Id], rng: &mut Rng) -> Option<()> {
        let (&id, model) = rng.choice(&self.design.statics)?;
        let facts = random_facts(&model.fields, present, false, rng);
        let content = content(&self.design, &facts, &self.world);
        model.of.as_static().set(&mut self.manager, self.design.name(id), content);
        self.reference.statics.insert(id, Some(facts));
        Some(())
    }

    fn spawn_object(&mut self, present: &[Id], rng: &mut Rng) -> Option<()> {
        let id = rng.u32(1 << 16..1 << 30);
        let kind = rng.choice(self.design.all(Sort::Kind))?;
        let scope = rng.choice(&self.scopes).copied().filter(|_| rng.u8(..4) > 0);
        let mut saveable = Saveable::spawned(self.design.save_id(id), self.design.name(kind));
        if let Some(scope) = scope {
            saveable = saveable.in_scope(self.design.name(scope));
        }
        let entity = spawn(&mut self.world, saveable, self.design.has_poses);
        let parent = rng.choice(present).copied().filter(|it| !self.object(*it).is_spawned);
        if let Some(parent) = parent.map(|parent| self.entity(parent)) {
            pulse_scene::set_parent(&mut self.world, entity, Some(parent)).unwrap();
        }
        let object =
            Object { is_spawned: true, kind: Some(kind), scope, parent, ..Object::default() };
        self.reference.objects.insert(id, object);
        self.change_part(id, present, rng)
    }

    /// A placed object in no scope that is merely despawned is absent.
    fn destroy(&mut self, id: Id, rng: &mut Rng) -> Option<()> {
        let inner = self.design.inner_of(id);
        let is_inner = self.design.level.get(&id).is_some_and(|placed| placed.owner.is_some());
        let entities = Vec::from_iter(inner.into_iter().chain([id]).map(|id| self.entity(id)));
        let mut parents = self.world.query::<&Parent>();
        let has_children = parents.iter().any(|parent| entities.contains(&parent.entity()));
        drop(parents);
        if id == PLAYER || is_inner || has_children || self.object(id).is_carried {
            return None;
        }
        for entity in entities {
            if inner.is_none() && rng.bool() {
                pulse_scene::despawn_recursive(&mut self.world, entity);
            } else {
                self.manager.destroy(&mut self.world, entity).unwrap();
            }
        }
        self.object(id).is_gone = true;
        Some(())
    }

    /// Never back home, where it would follow its level only once that has been built again.
    fn carry(&mut self, id: Id, rng: &mut Rng) -> Option<()> {
        self.object(id).kind?;
        let scope = rng.choice(&self.scopes).copied().filter(|_| rng.u8(..4) > 0);
        let home = self.design.level.get(&id).map(|placed| placed.scope);
        if home == Some(scope) {
            return None;
        }
        let name = scope.map(|scope| self.design.name(scope).into());
        self.world.get::<&mut Saveable>(self.entity(id)).unwrap().move_to_scope(name).unwrap();
        self.object(id).scope = scope;
        self.object(id).is_carried = home.is_some();
        Some(())
    }

    fn add_tag(&mut self, id: Id, rng: &mut Rng) -> Option<()> {
        let tag = rng.choice(self.design.all(Sort::Tag))?;
        let entity = self.entity(id);
        let saveable = self.world.remove_one::<Saveable>(entity).unwrap();
        self.world.insert_one(entity, saveable.with_tag(self.design.name(tag))).unwrap();
        self.object(id).tags.insert(tag);
        Some(())
    }

    fn travel(&mut self, rng: &mut Rng) -> Option<()> {
        let scope = rng.choice(self.design.all(Sort::Scope))?;
        if self.scopes.contains(&scope) {
            self.leave(scope);
        } else {
            self.enter(scope);
        }
        Some(())
    }
}

/// The numbers are higher than any of the level's.
fn random_facts(fields: &[Id], present: &[Id], has_handles: bool, rng: &mut Rng) -> Facts {
    let mut fact = || match (rng.u8(..4), present[rng.usize(..present.len())]) {
        (0, object) => Fact::SaveId(object),
        (1, object) if has_handles => Fact::Handle(object),
        _ => Fact::Number(rng.u32(500..900)),
    };
    fields.iter().map(|field| (*field, fact())).collect()
}
