//! Running the save hooks of all the models of one class, with their type known.

use pulse_format::{Column, ColumnWriter, Limits, Role};

use super::Rows;
use crate::clock::Stopwatch;
use crate::context::Subject;
use crate::hooks::guard;
use crate::part::{STORE_AN_ID, Stowage};
use crate::shelf::Shelf;
use crate::{
    Attachment, Hook, Host, ModelResult, SaveContext, SaveError, SaveErrorKind, SaveModel, Step,
};

/// Some objects whose models have one class.
pub(crate) struct Pass<'a, H> {
    /// The rows to fill.
    pub(crate) rows: &'a [u32],
    /// The entry of every row of the capture.
    pub(crate) entries: &'a [u32],
    /// The hook to start from. With none, the cached models are written as they are.
    pub(crate) hook: Option<Hook>,
    /// Given if a [`Sweep`] is worth its walk through the world.
    pub(crate) sweep: Option<&'a Rows<H>>,
    pub(crate) limits: Limits,
    /// Given if each model is to be timed.
    pub(crate) watch: Option<Stopwatch>,
    /// Takes each row that has to wait, and its hook.
    pub(crate) pending: &'a mut Vec<(u32, Hook)>,
}

impl<H: Host> Pass<'_, H> {
    pub(crate) fn run<M: SaveModel<Host = H>>(
        mut self,
        cached: &mut Shelf<M>,
        cx: &mut SaveContext<H>,
    ) -> Result<Column, SaveError> {
        let mut writer = ColumnWriter::<M>::new(Role::Model, &self.limits);
        writer.expect(self.rows.len());
        let (ledger, unswept) = (cx.around.ledger, self.sweep(cached, &mut writer, cx));
        for &row in unswept.as_deref().unwrap_or(self.rows) {
            let entry = &ledger[self.entries[row as usize]];
            let id = entry.id();
            cx.around.subject = Subject { id, object: entry.object_or_nobody(), class: M::CLASS };
            let mut encode = |model: &mut M| {
                writer.push(row, model, &[]).map_err(|error| SaveError::from(error).on(id))
            };
            match (entry.model.and_then(|slot| cached.get_mut(slot.index())), self.hook) {
                (Some(model), None) => encode(model)?,
                (Some(model), Some(hook)) => {
                    let stopped_at = run_hooks(model, hook, cx, call_hook, encode)?;
                    self.pending.extend(stopped_at.map(|hook| (row, hook)));
                }
                (None, _) => {
                    let model = &mut M::default();
                    guard(id, M::CLASS, Hook::Initialize, || model.initialize(cx))?;
                    if let Some(hook) = run_hooks(model, Hook::BeforeSave, cx, call_hook, encode)? {
                        return Err(cannot_wait(&cx.around.subject, hook));
                    }
                }
            }
            if let Some(time) = self.watch.as_mut().map(Stopwatch::lap) {
                cx.around.report.model_time(M::CLASS, id, time);
            }
        }
        Stowage::default().finish::<H, M>(writer, STORE_AN_ID)
    }

    /// The rows that are left after a sweep, if there is one.
    fn sweep<M: SaveModel<Host = H>>(
        &self,
        cached: &Shelf<M>,
        writer: &mut ColumnWriter<M>,
        cx: &mut SaveContext<H>,
    ) -> Option<Vec<u32>> {
        let rows = self.sweep?;
        let mut wanted = vec![false; self.entries.len()];
        let (none_cached, ledger, mut left) = (cached.is_empty(), cx.around.ledger, Vec::new());
        for &row in self.rows {
            // A model that the game has asked for has to follow its object.
            match none_cached || ledger[self.entries[row as usize]].model.is_none() {
                true => wanted[row as usize] = true,
                false => left.push(row),
            }
        }
        M::sweep(&mut Sweep { rows, wanted: &mut wanted, writer, cx });
        left.extend(self.rows.iter().filter(|row| wanted[**row as usize]));
        Some(left)
    }
}

/// Takes the models that a host makes in one walk through its tables.
pub struct Sweep<'s, 'w, M: SaveModel> {
    rows: &'s Rows<M::Host>,
    wanted: &'s mut [bool],
    writer: &'s mut ColumnWriter<M>,
    cx: &'s mut SaveContext<'w, M::Host>,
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
        let Some(row) = self.rows.of(object).filter(|row| self.wanted[*row as usize]) else {
            return;
        };
        let mut attachment = Attachment::ROOT;
        if has_parent || !self.cx.around.links.orphans.is_empty() {
            self.cx.focus(object);
            attachment = self.cx.attachment();
        }
        // After a failure the hooks try again, and say whose it is.
        self.wanted[row as usize] = self.writer.push(row, &model(attachment), &[]).is_err();
    }
}

/// Runs the save hooks from `hook` on, and encodes after `save`. Gives the hook that is pending.
#[inline(always)]
pub(crate) fn run_hooks<H: Host, T: ?Sized>(
    model: &mut T,
    hook: Hook,
    cx: &mut SaveContext<H>,
    call: impl Fn(&mut T, Hook, &mut SaveContext<H>) -> ModelResult,
    encode: impl FnOnce(&mut T) -> Result<(), SaveError>,
) -> Result<Option<Hook>, SaveError> {
    let (id, class) = (cx.id(), cx.around.subject.class);
    if hook == Hook::BeforeSave
        && guard(id, class, hook, || call(model, Hook::BeforeSave, cx))? == Step::Pending
    {
        return Ok(Some(Hook::BeforeSave));
    }
    if hook != Hook::AfterSave {
        if guard(id, class, Hook::Save, || call(model, Hook::Save, cx))? == Step::Pending {
            return Ok(Some(Hook::Save));
        }
        encode(model)?;
    }
    let step = guard(id, class, Hook::AfterSave, || call(model, Hook::AfterSave, cx))?;
    Ok((step == Step::Pending).then_some(Hook::AfterSave))
}

#[inline(always)]
pub(crate) fn call_hook<M: SaveModel>(
    model: &mut M,
    hook: Hook,
    cx: &mut SaveContext<M::Host>,
) -> ModelResult {
    match hook {
        Hook::Initialize => model.initialize(cx).map(|()| Step::Done),
        Hook::BeforeSave => model.before_save(cx),
        Hook::Save => model.save(cx),
        Hook::AfterSave => model.after_save(cx),
        _ => Ok(Step::Done),
    }
}

#[cold]
pub(crate) fn cannot_wait<H: Host>(
    &Subject { id, class, .. }: &Subject<H>,
    hook: Hook,
) -> SaveError {
    let message =
        format!("the `{hook}` hook of `{class}` is pending, and a built-in model cannot wait");
    SaveError::new(SaveErrorKind::Hook, message).on(id).of_class(class).in_hook(hook)
}
