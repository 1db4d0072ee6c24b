//! Making the world agree with the records. No other code applies a record to a world.
//!
//! The [`Lookout`] finds out who has come and gone, and lists the ids that are unsettled by that. A
//! [`Reconciler`] then asks the rules what to do about each, makes and removes objects, and gives
//! them their records in waves. Loads, merges, new games and arrivals differ only in what they
//! unsettle to begin with.
//!
//! | File | Holds |
//! | --- | --- |
//! | `lookout`, `departure`, `admission` | a look at the world, and what follows for those who went and came |
//! | `absences` | placed objects that have gone outside any scope, and may not be gone for good |
//! | `twins` | two live objects with one id |
//! | `teardown` | scopes that are left, and objects that are about to be despawned |
//! | `despawn` | taking objects out of the world, and off the books |
//! | `preflight` | the checks before a load, and the moment at which it replaces the records |
//! | `opening` | static adapters ahead of the level, and the wait for that |
//! | `reconciler` | the turns of `populate` and `wave` |
//! | `cases` | the facts that the rules decide on |
//! | `populate`, `spawn` | acting on those decisions |
//! | `wave` | hooks, parts and parents, in the documented order |
//! | `families` | what the game has moved in the hierarchy between two ticks of a load |

mod absences;
mod admission;
mod cases;
mod departure;
mod despawn;
mod families;
mod lookout;
mod opening;
mod populate;
mod preflight;
mod reconciler;
mod respawns;
mod rewind;
mod spawn;
mod targets;
mod teardown;
mod twins;
mod wave;

pub(crate) use lookout::Lookout;
pub(crate) use preflight::Preflight;
pub(crate) use reconciler::Reconciler;
pub(crate) use rewind::Rewind;
pub(crate) use spawn::spawner_of;
