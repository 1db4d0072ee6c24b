//! The settings that can change while the game runs.

use std::time::Duration;

use pulse_format::ClassName;
use pulse_report::ReportMode;

use super::location::Origin;
use super::{MigrationFallback, SettingsError, check};

/// The model class that has no data of its own. An object that gets it still has its parts saved.
pub const STOCK_CLASS: &str = "pulse.Stock";

/// The settings that can change while the game runs.
///
/// A setter that refuses a value leaves the old one in place.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Settings {
    default_model_class: Option<ClassName>,
    pub(super) default_model_class_origin: Origin,
    default_process_timeout: Option<Duration>,
    migration_fallback: MigrationFallback,
    editor_report_mode: ReportMode,
    packaged_report_mode: ReportMode,
    max_stored_reports: usize,
    enable_global_manager_pool: bool,
    editor: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            default_model_class: None,
            default_model_class_origin: Origin::default(),
            default_process_timeout: Some(Duration::from_secs(60)),
            migration_fallback: MigrationFallback::Fail,
            editor_report_mode: ReportMode::Always,
            packaged_report_mode: ReportMode::OnFailure,
            max_stored_reports: 50,
            enable_global_manager_pool: false,
            editor: cfg!(debug_assertions),
        }
    }
}

impl Settings {
    /// The class of an object that no factory answers for. `None`, the default, is [`STOCK_CLASS`].
    pub fn default_model_class(&self) -> Option<&ClassName> {
        self.default_model_class.as_ref()
    }

    /// Sets the default model class, and refuses a name that no class can have. Whether the class
    /// exists is checked when a manager takes the settings.
    pub fn set_default_model_class(
        &mut self,
        class: Option<ClassName>,
    ) -> Result<(), SettingsError> {
        class.iter().try_for_each(check::class_name)?;
        self.default_model_class = class.filter(|class| class.as_str() != STOCK_CLASS);
        self.default_model_class_origin = Origin::default();
        Ok(())
    }

    /// How long one model may stay pending, unless it has a timeout of its own. The default is 60
    /// seconds, and `None` is no limit.
    pub fn default_process_timeout(&self) -> Option<Duration> {
        self.default_process_timeout
    }

    /// Sets the timeout, and refuses zero.
    pub fn set_default_process_timeout(
        &mut self,
        timeout: Option<Duration>,
    ) -> Result<(), SettingsError> {
        if timeout == Some(Duration::ZERO) {
            return Err(SettingsError::new(
                "a `default_process_timeout` of 0 would fail every model that waits; \
                 for no limit use -1 in a file, or `None` in Rust",
            ));
        }
        self.default_process_timeout = timeout;
        Ok(())
    }

    /// What a load does with a record that no migration fits. The default is to fail.
    pub fn migration_fallback(&self) -> MigrationFallback {
        self.migration_fallback
    }

    /// Sets the migration fallback.
    pub fn set_migration_fallback(&mut self, fallback: MigrationFallback) {
        self.migration_fallback = fallback;
    }

    /// Which reports an editor build writes. The default is all.
    pub fn editor_report_mode(&self) -> ReportMode {
        self.editor_report_mode
    }

    /// Sets the report mode of editor builds.
    pub fn set_editor_report_mode(&mut self, mode: ReportMode) {
        self.editor_report_mode = mode;
    }

    /// Which reports a packaged build writes. The default is those of failures.
    pub fn packaged_report_mode(&self) -> ReportMode {
        self.packaged_report_mode
    }

    /// Sets the report mode of packaged builds.
    pub fn set_packaged_report_mode(&mut self, mode: ReportMode) {
        self.packaged_report_mode = mode;
    }

    /// Whether this counts as an editor build. By default it does if this crate was compiled with
    /// debug assertions.
    pub fn is_editor(&self) -> bool {
        self.editor
    }

    /// Says whether this is an editor build or a packaged one.
    pub fn set_editor(&mut self, editor: bool) {
        self.editor = editor;
    }

    /// The report mode in force: the editor's or the packaged one.
    pub fn report_mode(&self) -> ReportMode {
        if self.editor { self.editor_report_mode } else { self.packaged_report_mode }
    }

    /// How many report files are kept. The default is 50.
    pub fn max_stored_reports(&self) -> usize {
        self.max_stored_reports
    }

    /// Sets how many report files are kept, and refuses 0, which could mean none or no limit.
    pub fn set_max_stored_reports(&mut self, count: usize) -> Result<(), SettingsError> {
        if count == 0 {
            return Err(SettingsError::new(
                "`max_stored_reports` must be at least 1; to write no reports, set the report \
                 modes to `Disabled`",
            ));
        }
        self.max_stored_reports = count;
        Ok(())
    }

    /// Whether the pool of named managers exists. The default is that it does not.
    pub fn enable_global_manager_pool(&self) -> bool {
        self.enable_global_manager_pool
    }

    /// Turns the pool on or off. This is read once, when the pool is built.
    pub fn set_enable_global_manager_pool(&mut self, enabled: bool) {
        self.enable_global_manager_pool = enabled;
    }
}
