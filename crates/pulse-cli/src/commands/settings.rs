//! `pulse settings check`

use std::path::PathBuf;

use clap::Args;
use pulse_core::{Migrator, STOCK_CLASS, SettingsError, SettingsFile, check_classes};

use crate::failure::Failure;
use crate::json::{Json, object};
use crate::terminal::{BOLD, GOOD, Terminal, cell};

#[derive(Args)]
pub(crate) struct Check {
    /// The settings file
    file: PathBuf,
    /// The game's model classes, with commas between them
    #[arg(long, value_name = "CLASS,...", value_delimiter = ',')]
    classes: Option<Vec<String>>,
    /// The most that the file may take, in MiB
    #[arg(long, help_heading = "Limits", value_name = "MIB")]
    #[arg(default_value_t = SettingsFile::DEFAULT_MAX_BYTES >> 20)]
    max_text_size: u64,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Check {
    pub(crate) fn run(self, terminal: &mut Terminal) -> Result<(), Failure> {
        let checked = match self.read() {
            Ok(file) => match file.startup().add_migrations_to(Migrator::builder()).build() {
                Ok(_) => Ok(values(&file)),
                Err(error) => Err((format!("{}: {error}", self.file.display()), None, None)),
            },
            Err(error) if error.io_error().is_some() => return Err(Failure::wrong_call(error)),
            Err(error) => {
                let line = error.location().map(|location| location.line());
                Err((error.to_string(), line, error.suggestion().map(String::from)))
            }
        };
        let values = match checked {
            Ok(values) => values,
            Err((problem, ..)) if !self.json => return Err(Failure::Invalid(problem)),
            Err((problem, line, suggestion)) => {
                terminal.exit_with(1);
                return Ok(terminal.json(&object! {
                    "valid": false, "problem": problem, "line": line, "suggestion": suggestion,
                })?);
            }
        };
        if self.json {
            return Ok(terminal.json(&object! { "valid": true, "settings": Json::object(values) })?);
        }
        terminal.line([
            cell(self.file.display()).with(BOLD),
            cell(": "),
            cell("valid").with(GOOD),
        ])?;
        Ok(terminal.facts(values.into_iter().map(|(key, x)| (key.into(), cell(x))).collect())?)
    }

    fn read(&self) -> Result<SettingsFile, SettingsError> {
        let max_bytes = self.max_text_size.saturating_mul(1 << 20);
        let file = SettingsFile::read_with_limit(&self.file, max_bytes)?;
        if let Some(classes) = &self.classes {
            let classes = Vec::from_iter(classes.iter().map(|class| class.trim()));
            check_classes(file.settings(), file.startup(), &classes)?;
        }
        Ok(file)
    }
}

/// Every setting as the game will have it, defaults included.
fn values(file: &SettingsFile) -> Vec<(&'static str, Json)> {
    let settings = file.settings();
    let startup = file.startup();
    let class = settings.default_model_class().map_or(STOCK_CLASS, |class| class.as_str());
    let timeout = settings.default_process_timeout().map_or(-1.0, |time| time.as_secs_f64());
    let redirects = startup.class_redirects().iter();
    let names = startup.name_redirects().iter();
    let migrations = startup.migrations().iter().map(|rule| {
        let ((from, old), (to, new)) = (rule.source(), rule.target());
        format!("{from} v{old} -> {to} v{new}")
    });
    vec![
        ("default_model_class", class.into()),
        ("default_process_timeout", Json::Literal(timeout.to_string().into())),
        ("migration_fallback", format!("{:?}", settings.migration_fallback()).into()),
        ("editor_report_mode", format!("{:?}", settings.editor_report_mode()).into()),
        ("packaged_report_mode", format!("{:?}", settings.packaged_report_mode()).into()),
        ("max_stored_reports", settings.max_stored_reports().into()),
        ("enable_global_manager_pool", settings.enable_global_manager_pool().into()),
        ("default_model_factory", startup.default_model_factory().map(|x| x.name()).into()),
        (
            "save_model_factories",
            Json::list(startup.save_model_factories().iter().map(|x| x.name())),
        ),
        (
            "class_redirects",
            Json::list(redirects.map(|x| format!("{} -> {}", x.old_class(), x.new_class()))),
        ),
        ("migrations", Json::list(migrations)),
        ("name_redirects", Json::list(names.map(|(old, new)| format!("{old} -> {new}")))),
        ("discard", Json::list(startup.discards().iter().map(ToString::to_string))),
    ]
}
