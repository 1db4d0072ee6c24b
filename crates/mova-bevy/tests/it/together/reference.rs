//! The true game, which knows nothing of Pulse, Mova or Bevy. Time goes in quarters of a second.

pub(super) const LEVELS: usize = 3;
pub(super) const SIGNAL_DELAY: u32 = 9;
pub(super) const TIME_TO_OPEN: u32 = 8;
pub(super) const TIME_OPEN: u32 = 6;
pub(super) const TIME_TO_CLOSE: u32 = 4;

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Reference {
    /// The one level that is in the world.
    pub(super) at: usize,
    pub(super) levels: [Level; LEVELS],
    /// The level of each door that a lever has signalled, and the time that is left.
    signals: Vec<(usize, u32)>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Level {
    pub(super) is_coin_taken: bool,
    pub(super) gold_in_chest: u32,
    pub(super) rats: usize,
    pub(super) is_lever_moving: bool,
    pub(super) is_door_locked: bool,
    pub(super) door: Door,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum Door {
    #[default]
    Shut,
    OpeningFor(u32),
    ClosesIn(u32),
    ClosingFor(u32),
}

impl Reference {
    pub(super) fn here(&mut self) -> &mut Level {
        &mut self.levels[self.at]
    }

    pub(super) fn pass_a_quarter_second(&mut self) {
        self.deliver_signals();
        self.here().door = match self.here().door {
            Door::Shut => Door::Shut,
            Door::OpeningFor(time) if time + 1 == TIME_TO_OPEN => Door::ClosesIn(TIME_OPEN),
            Door::OpeningFor(time) => Door::OpeningFor(time + 1),
            Door::ClosesIn(1) => Door::ClosingFor(0),
            Door::ClosesIn(time) => Door::ClosesIn(time - 1),
            Door::ClosingFor(time) if time + 1 == TIME_TO_CLOSE => Door::Shut,
            Door::ClosingFor(time) => Door::ClosingFor(time + 1),
        };
        for (_, time) in &mut self.signals {
            *time = time.saturating_sub(1);
        }
        // A lever opens the door of its own level, and that of the next.
        if std::mem::take(&mut self.here().is_lever_moving) {
            self.signals.extend([self.at, (self.at + 1) % LEVELS].map(|it| (it, SIGNAL_DELAY)));
        }
        self.deliver_signals();
    }

    fn deliver_signals(&mut self) {
        let due = (self.at, 0);
        if self.signals.contains(&due) {
            self.signals.retain(|signal| *signal != due);
            self.here().door = match self.here().door {
                Door::Shut | Door::ClosingFor(_) => Door::OpeningFor(0),
                Door::ClosesIn(_) => Door::ClosesIn(TIME_OPEN),
                opening => opening,
            };
        }
    }
}
