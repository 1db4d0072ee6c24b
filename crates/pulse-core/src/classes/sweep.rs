//! Capturing a host's built-in model for many objects in one query.

use super::column::TypedColumn;
use super::{Attachment, Row, Rows, SaveContext, SaveModel};
use crate::base::Host;
use crate::live::Key;

/// Takes the models that a host makes in one walk through its tables.
pub struct Sweep<'s, 'w, M: SaveModel> {
    rows: &'s Rows<M::Host>,
    /// By place among the rows.
    wanted: &'s mut [bool],
    column: &'s mut TypedColumn<M::Host, M>,
    cx: &'s mut SaveContext<'w, M::Host>,
}

/// Has the host offer the models of `wanted`, which are among `all`. Gives the rows that are left.
pub(super) fn sweep<M: SaveModel>(
    all: &Rows<M::Host>,
    wanted: &[Row<M::Host>],
    is_cached: impl Fn(Key) -> bool,
    column: &mut TypedColumn<M::Host, M>,
    cx: &mut SaveContext<M::Host>,
) -> Vec<Row<M::Host>> {
    // The rows of one batch are numbered in order, so a row's number gives its place.
    let first = all.list().first().map_or(0, |row| row.number);
    let place = |row: &Row<M::Host>| (row.number - first) as usize;
    let mut is_wanted = vec![false; all.list().len()];
    let mut left = Vec::new();
    for row in wanted {
        if is_cached(row.key) {
            left.push(*row);
        } else {
            is_wanted[place(row)] = true;
        }
    }
    M::sweep(&mut Sweep { rows: all, wanted: &mut is_wanted, column, cx });
    left.extend(wanted.iter().filter(|row| is_wanted[place(row)]));
    left
}

impl<'w, M: SaveModel> Sweep<'_, 'w, M> {
    /// The world.
    pub fn world(&self) -> &'w <M::Host as Host>::World {
        self.cx.world
    }

    /// Offers the model that `save` would make for an object.
    #[inline]
    pub fn offer(
        &mut self,
        object: <M::Host as Host>::Object,
        has_parent: bool,
        model: impl FnOnce(Attachment) -> M,
    ) {
        let Some(place) = self.rows.place_of(object).filter(|place| self.wanted[*place]) else {
            return;
        };
        let row = self.rows.list()[place];
        let mut attachment = Attachment::ROOT;
        if has_parent || self.cx.env.live.attachments.has_orphans() {
            self.cx.focus(row);
            attachment = self.cx.attachment();
        }
        // After a failure the hooks try again, and say whose it is.
        self.wanted[place] = self.column.push(row.number, &model(attachment)).is_err();
    }
}
