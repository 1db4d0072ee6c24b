//! A temporary folder to run the binary in.

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Output};

use pulse_format::SaveGame;
use tempfile::TempDir;

pub(crate) struct Sandbox(TempDir);

#[derive(Debug)]
pub(crate) struct Run {
    pub(crate) code: i32,
    pub(crate) out: String,
    pub(crate) err: String,
}

impl Sandbox {
    pub(crate) fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> &Self {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), bytes).unwrap();
        self
    }

    pub(crate) fn save(&self, name: &str, game: &SaveGame) -> &Self {
        self.write(name, game.to_bytes().unwrap())
    }

    pub(crate) fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub(crate) fn load(&self, name: &str) -> SaveGame {
        SaveGame::from_bytes(&self.read(name)).unwrap()
    }

    /// Flips one bit in the last chunk of a save.
    pub(crate) fn damage(&self, name: &str) -> &Self {
        let mut bytes = self.read(name);
        *bytes.iter_mut().nth_back(8).unwrap() ^= 1;
        self.write(name, bytes)
    }

    pub(crate) fn files(&self, folder: &str) -> Vec<String> {
        let entries = fs::read_dir(self.path(folder)).unwrap();
        let mut names =
            Vec::from_iter(entries.map(|x| x.unwrap().file_name().into_string().unwrap()));
        names.sort();
        names
    }

    /// The arguments are split at spaces, and `~` stands for a space within one.
    pub(crate) fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_pulse"));
        command
            .current_dir(&self.0)
            .args(arguments.split_whitespace().map(|x| x.replace('~', " ")));
        for variable in ["NO_COLOR", "CLICOLOR", "CLICOLOR_FORCE", "PULSE_KEY"] {
            command.env_remove(variable);
        }
        command.env("TERM", "xterm");
        command
    }

    pub(crate) fn run(&self, arguments: &str) -> Run {
        self.command(arguments).output().unwrap().into()
    }

    /// The output of a command that must exit with `code`.
    #[track_caller]
    pub(crate) fn expect(&self, code: i32, arguments: &str) -> Run {
        let run = self.run(arguments);
        assert_eq!(run.code, code, "pulse {arguments}\n{}{}", run.out, run.err);
        run
    }

    #[track_caller]
    pub(crate) fn json(&self, code: i32, arguments: &str) -> serde_json::Value {
        serde_json::from_str(&self.expect(code, arguments).out).unwrap()
    }

    /// What a person would see who typed these commands.
    pub(crate) fn transcript(&self, commands: &[&str]) -> String {
        let one = |arguments: &&str| {
            let Run { code, out, err } = self.run(arguments);
            let status = if code == 0 { String::new() } else { format!("[exit {code}]\n") };
            let text = format!("$ pulse {arguments}\n{out}{err}{status}");
            text.replace("saves\\\\", "saves/").replace("saves\\", "saves/")
        };
        Vec::from_iter(commands.iter().map(one)).join("\n")
    }

    /// [`transcript`](Self::transcript) without the figures that follow from the file's byte layout,
    /// and without the lineages in JSON, whose ids are random.
    pub(crate) fn steady_transcript(&self, commands: &[&str]) -> String {
        let transcript = without_lineages(&self.transcript(commands));
        let lines = transcript.lines().map(|line| {
            let mut line = line.to_owned();
            for lead in ["at byte ", "it has ", "written with ", "\"size\": "] {
                line = mask_after(&line, lead);
            }
            match line.split_once(", format ") {
                Some((_, version)) => format!("  file  (size), format {version}"),
                None => line,
            }
        });
        Vec::from_iter(lines).join("\n")
    }
}

fn without_lineages(transcript: &str) -> String {
    let mut lines = transcript.lines();
    let mut kept = Vec::new();
    while let Some(line) = lines.next() {
        match line.strip_suffix(r#""lineage": {"#) {
            Some(indent) => {
                let end = format!("{indent}}}");
                lines.find(|line| line.starts_with(&end));
                kept.push(format!("{line}…}}"));
            }
            None => kept.push(line.to_owned()),
        }
    }
    kept.join("\n")
}

fn mask_after(line: &str, lead: &str) -> String {
    let mut pieces = line.split(lead);
    let first = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(first, |masked, piece| {
        match piece.trim_start_matches(|c: char| c.is_ascii_digit()) {
            rest if rest.len() < piece.len() => format!("{masked}{lead}N{rest}"),
            _ => format!("{masked}{lead}{piece}"),
        }
    })
}

impl From<Output> for Run {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self {
            code: output.status.code().unwrap(),
            out: text(output.stdout),
            err: text(output.stderr),
        }
    }
}
