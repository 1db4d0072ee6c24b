//! Reads `pulse.toml`.

use std::path::Path;
use std::time::Duration;

use pulse_format::{ClassName, Value};
use pulse_report::ReportMode;
use pulse_text::ReadError;

use super::location::Origin;
use super::node::{Node, RAISE_THE_LIMIT, Source};
use super::{
    ClassRedirect, DataFactory, DataRule, MigrationFallback, MigrationRule, Settings,
    SettingsError, SettingsLocation, StartupSettings, check, names,
};

type Result<T> = std::result::Result<T, SettingsError>;

const KEYS: [&str; 17] = [
    "default_model_class",
    "default_process_timeout",
    "migration_fallback",
    "editor_report_mode",
    "packaged_report_mode",
    "max_stored_reports",
    "enable_global_manager_pool",
    "default_model_factory",
    "save_model_factories",
    "class_redirects",
    "migrations",
    "discard",
    "kind_redirects",
    "scope_redirects",
    "tag_redirects",
    "key_redirects",
    "object_redirects",
];
/// The first of [`KEYS`] belong to [`Settings`].
const PUBLIC_KEYS: usize = 7;

const FALLBACKS: &[(&str, MigrationFallback)] = &[
    ("Fail", MigrationFallback::Fail),
    ("ReinterpretByProperty", MigrationFallback::ReinterpretByProperty),
    ("KeepOldModel", MigrationFallback::KeepOldModel),
];

const REPORT_MODES: &[(&str, ReportMode)] = &[
    ("Disabled", ReportMode::Disabled),
    ("OnFailure", ReportMode::OnFailure),
    ("Always", ReportMode::Always),
];

/// Both parts of the settings, as a `pulse.toml` gives them. A key that it omits has its default.
///
/// ```
/// use pulse_core::SettingsFile;
///
/// let file = SettingsFile::parse("default_process_timeout = -1", "pulse.toml")?;
/// let (settings, startup) = file.into_parts();
/// assert_eq!(settings.default_process_timeout(), None);
/// assert!(startup.migrations().is_empty());
/// # Ok::<(), pulse_core::SettingsError>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
pub struct SettingsFile {
    settings: Settings,
    startup: StartupSettings,
}

impl SettingsFile {
    /// The most bytes that [`read`](Self::read) and [`parse`](Self::parse) take.
    pub const DEFAULT_MAX_BYTES: u64 = 1 << 20;

    /// Reads a file in UTF-8, or in UTF-16 with a byte-order mark. A missing file is an error.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        Self::read_with_limit(path, Self::DEFAULT_MAX_BYTES)
    }

    /// Like [`read`](Self::read), for a file of up to `max_bytes`.
    pub fn read_with_limit(path: impl AsRef<Path>, max_bytes: u64) -> Result<Self> {
        let file_name = path.as_ref().display().to_string();
        let text = pulse_text::read_file(path, max_bytes);
        let text = text.map_err(|error| refusal(error, &file_name))?;
        Self::from_text(&text, &file_name, max_bytes)
    }

    /// Reads text, such as that of `include_str!`. Errors call it `file_name`.
    pub fn parse(text: &str, file_name: &str) -> Result<Self> {
        Self::parse_with_limit(text, file_name, Self::DEFAULT_MAX_BYTES)
    }

    /// Like [`parse`](Self::parse), for text of up to `max_bytes`.
    pub fn parse_with_limit(text: &str, file_name: &str, max_bytes: u64) -> Result<Self> {
        let size = pulse_text::check_size(text.len() as u64, max_bytes);
        size.map_err(|error| refusal(error, file_name))?;
        Self::from_text(pulse_text::without_byte_order_mark(text), file_name, max_bytes)
    }

    fn from_text(text: &str, file_name: &str, max_bytes: u64) -> Result<Self> {
        let source = Source::new(text, file_name, max_bytes);
        let document = source.parse()?;
        let root = source.root(&document);
        refuse_misplaced_keys(&root)?;
        let [keys @ .., discard, kinds, scopes, tags, static_keys, objects] = root.fields(KEYS)?;
        let [public @ .., default_factory, factories, redirects, migrations] = keys;
        let settings = settings(public)?;
        let startup = StartupSettings {
            default_model_factory: default_factory
                .map(|node| data_factory(&node, Some(&node.key)))
                .transpose()?,
            save_model_factories: list(factories, |node| data_factory(node, None))?,
            class_redirects: table(redirects, class_redirect)?,
            migrations: list(migrations, migration)?,
            name_redirects: names::redirects([kinds, scopes, tags, static_keys, objects])?,
            discards: names::discards(discard)?,
        };
        check::rules(&startup)?;
        Ok(Self { settings, startup })
    }

    /// The part that can change while the game runs.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// The part that is read once.
    pub fn startup(&self) -> &StartupSettings {
        &self.startup
    }

    /// Both parts.
    pub fn into_parts(self) -> (Settings, StartupSettings) {
        (self.settings, self.startup)
    }
}

fn refusal(error: ReadError, file_name: &str) -> SettingsError {
    match error {
        ReadError::Io(_) if pulse_store::page::IS_BROWSER => SettingsError::new(format!(
            "could not read the settings file {file_name}, since a browser has no files; build it \
             into the game with `settings_text(include_str!(..))`"
        )),
        ReadError::Io(cause) => SettingsError::unreadable(file_name, cause),
        ReadError::NotUnicode { line } => {
            let origin = Origin(Some(SettingsLocation { file: file_name.into(), line }));
            SettingsError::new("this line is not valid Unicode; save the file as UTF-8").at(&origin)
        }
        too_large => SettingsError::new(format!(
            "could not read the settings file {file_name}: {too_large}; {RAISE_THE_LIMIT}"
        )),
    }
}

/// A line added at the end of a file belongs to the last table. There it could pass for a redirect
/// or a field, and the setting would be ignored in silence.
fn refuse_misplaced_keys(node: &Node) -> Result<()> {
    for entry in node.entries().unwrap_or_default() {
        if !node.key.is_empty() && KEYS[..PUBLIC_KEYS].contains(&&*entry.key) {
            return Err(entry.error(format!(
                "`{}` stands inside the table {:?}; move it above the first [heading]",
                entry.key, node.key
            )));
        }
        entry.items().iter().try_for_each(refuse_misplaced_keys)?;
    }
    Ok(())
}

fn list<T>(node: Option<Node>, read: impl Fn(&Node) -> Result<T>) -> Result<Vec<T>> {
    node.iter().flat_map(Node::items).map(|item| read(&item)).collect()
}

fn table<T>(node: Option<Node>, read: impl Fn(&Node) -> Result<T>) -> Result<Vec<T>> {
    node.map_or(Ok(Vec::new()), |node| node.leaves()?.iter().map(read).collect())
}

fn settings(values: [Option<Node>; PUBLIC_KEYS]) -> Result<Settings> {
    let [class, timeout, fallback, editor_mode, packaged_mode, max_reports, pool] = values;
    let mut settings = Settings::default();
    if let Some(node) = class {
        let class = Some(node.string()?.into());
        settings.set_default_model_class(class).map_err(|error| error.at(&node.origin()))?;
        settings.default_model_class_origin = node.origin();
    }
    if let Some(node) = timeout {
        let timeout = seconds_or_off(&node)?;
        settings.set_default_process_timeout(timeout).map_err(|error| error.at(&node.origin()))?;
    }
    if let Some(node) = fallback {
        settings.set_migration_fallback(node.choice(FALLBACKS)?);
    }
    if let Some(node) = editor_mode {
        settings.set_editor_report_mode(node.choice(REPORT_MODES)?);
    }
    if let Some(node) = packaged_mode {
        settings.set_packaged_report_mode(node.choice(REPORT_MODES)?);
    }
    if let Some(node) = max_reports {
        let count = node.whole_number()? as usize;
        settings.set_max_stored_reports(count).map_err(|error| error.at(&node.origin()))?;
    }
    if let Some(node) = pool {
        settings.set_enable_global_manager_pool(node.boolean()?);
    }
    Ok(settings)
}

fn seconds_or_off(node: &Node) -> Result<Option<Duration>> {
    let seconds = node.number();
    if seconds == Some(-1.0) {
        return Ok(None);
    }
    let timeout = seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    timeout.map(Some).ok_or_else(|| node.expected("a number of seconds, or -1 for no limit"))
}

fn data_factory(node: &Node, default_name: Option<&str>) -> Result<DataFactory> {
    let [name, rules] = node.fields(["name", "rules"])?;
    let (name, origin) = match &name {
        Some(name) => (name.string()?, name.origin()),
        None => (default_name.ok_or_else(|| node.missing("name"))?, node.origin()),
    };
    Ok(DataFactory { name: name.to_owned(), rules: list(rules, data_rule)?, origin })
}

fn data_rule(node: &Node) -> Result<DataRule> {
    let [model, kind, tags, scope] = node.fields(["model", "kind", "tags", "scope"])?;
    let model = model.ok_or_else(|| node.missing("model"))?;
    Ok(DataRule {
        model: model.string()?.into(),
        kind: kind.map(|kind| condition(&kind).map(Into::into)).transpose()?,
        tags: list(tags, |tag| condition(tag).map(Into::into))?,
        scope: scope.map(|scope| condition(&scope).map(Into::into)).transpose()?,
        origin: model.origin(),
    })
}

/// A kind, tag or scope. With a space that nobody sees, its rule would never match.
fn condition<'a>(node: &Node<'a>) -> Result<&'a str> {
    let text = node.string()?;
    if names::never_matches(text) {
        return Err(node.expected("a name with no spaces around it and no non-breaking ones in it"));
    }
    Ok(text)
}

fn class_redirect(node: &Node) -> Result<ClassRedirect> {
    let old = ClassName::from(&*node.key);
    let new = node.string()?.into();
    Ok(ClassRedirect { old, new, origin: node.origin() })
}

fn migration(node: &Node) -> Result<MigrationRule> {
    const KEYS: [&str; 7] = ["from", "from_version", "to", "to_version", "drop", "rename", "set"];
    let [from, from_version, to, to_version, drop, rename, set] = node.fields(KEYS)?;
    for table in [&rename, &set].into_iter().flatten() {
        let entries = table.entries().unwrap_or_default();
        let is_stray = |it: &&Node| KEYS.contains(&&*it.key) && it.is_bare_under(table);
        if let Some(stray) = entries.iter().find(is_stray) {
            return Err(stray.error(format!(
                "`{}` stands inside the table {:?}; move it above that [heading], or put it in \
                 quotes if it is the name of a field",
                stray.key, table.key
            )));
        }
    }
    let version = |value: Option<Node>, key| value.ok_or_else(|| node.missing(key))?.whole_number();
    let from = from.ok_or_else(|| node.missing("from"))?;
    let to = to.as_ref().unwrap_or(&from);
    Ok(MigrationRule {
        from: (from.string()?.into(), version(from_version, "from_version")?),
        to: (to.string()?.into(), version(to_version, "to_version")?),
        drops: list(drop, |path| Ok(path.string()?.to_owned()))?,
        renames: table(rename, |field| Ok((field.key.to_string(), field.string()?.to_owned())))?,
        sets: table(set, |field| Ok((field.key.to_string(), literal(field.any()?))))?,
        origin: from.origin(),
        target_origin: to.origin(),
    })
}

fn literal(value: toml::Value) -> Value {
    match value {
        toml::Value::String(text) => text.into(),
        toml::Value::Integer(number) => number.into(),
        toml::Value::Float(number) => number.into(),
        toml::Value::Boolean(flag) => flag.into(),
        toml::Value::Datetime(time) => time.to_string().into(),
        toml::Value::Array(items) => Value::List(items.into_iter().map(literal).collect()),
        toml::Value::Table(table) => {
            Value::Struct(table.into_iter().map(|(name, field)| (name, literal(field))).collect())
        }
    }
}
