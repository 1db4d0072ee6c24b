//! Contestants take turns to save and load one village.

use std::path::Path;

use crate::meter::{Cost, counting_heap, median};
use crate::village::Village;
use crate::{Contestant, Result, contestants};

/// How one contestant did: median times, and the heap of a round that was not timed.
#[derive(Debug)]
pub(crate) struct Standing {
    pub(crate) name: &'static str,
    pub(crate) save: Cost,
    pub(crate) load: Cost,
    pub(crate) file_bytes: f64,
}

#[derive(Debug)]
pub(crate) struct Race {
    pub(crate) objects: usize,
    pub(crate) standings: Vec<Standing>,
}

impl Race {
    /// `rounds` gives the number of timed rounds for a name. One with none stays out.
    pub(crate) fn run(
        village: &Village,
        parent: &Path,
        rounds: impl Fn(&str) -> usize,
    ) -> Result<Self> {
        let mut field = contestants(village, parent, |name| rounds(name) > 0)?;
        let turn = |name: &str, contestant: &mut dyn Contestant| -> Result<[Cost; 2]> {
            let save =
                contestant.save().map_err(|error| format!("{name} did not save: {error}"))?;
            let (load, found) =
                contestant.load().map_err(|error| format!("{name} did not load: {error}"))?;
            village.check(found).map_err(|error| format!("{name} loaded {error}"))?;
            Ok([save, load])
        };

        // The round that counts the heap also warms up.
        let counted = field.iter_mut().map(|(name, it)| counting_heap(|| turn(name, &mut **it)));
        let counted = counted.collect::<Result<Vec<_>>>()?;
        let most = field.iter().map(|(name, _)| rounds(name)).max().unwrap_or(0);
        let mut timed = vec![Vec::new(); field.len()];
        for round in 0..most {
            // Each round starts with another, since a turn inherits the state of heap and disk.
            for at in (0..timed.len()).map(|at| (at + round) % counted.len()) {
                let (name, contestant) = &mut field[at];
                // One with fewer rounds has them spread over the race.
                if timed[at].len() * most <= round * rounds(name) {
                    timed[at].push(turn(name, &mut **contestant)?);
                }
            }
        }

        let mut standings = Vec::new();
        for (((name, contestant), counted), timed) in field.iter().zip(counted).zip(timed) {
            let [save, load] = [0, 1].map(|side| Cost {
                seconds: median(timed.iter().map(|costs| costs[side].seconds)),
                cpu: median(timed.iter().map(|costs| costs[side].cpu)),
                ..counted[side]
            });
            let file_bytes = contestant.file().metadata()?.len() as f64;
            standings.push(Standing { name, save, load, file_bytes });
        }
        Ok(Self { objects: village.objects().len(), standings })
    }

    pub(crate) fn of(&self, name: &str) -> Option<&Standing> {
        self.standings.iter().find(|standing| standing.name == name)
    }
}
