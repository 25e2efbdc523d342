//! The tuning file: RON, with a format number.

use std::{fs, io, path::Path};

use serde::{Deserialize, Serialize};

use super::{Omitted, Tuning, TuningError};
use crate::{
    grid::{LandmarkSettings, Movement},
    plugin::PathBudget,
    route::{CacheSettings, SearchSettings},
};

#[derive(Serialize, Deserialize)]
#[serde(rename = "Tuning", deny_unknown_fields)]
struct File {
    format: Format,
    #[serde(default)]
    search: SearchSettings,
    #[serde(default)]
    movement: Movement,
    #[serde(default)]
    landmarks: LandmarkSettings,
    #[serde(default)]
    cache: CacheSettings,
    #[serde(default)]
    budget: PathBudget,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(try_from = "u32", into = "u32")]
enum Format {
    One = 1,
}

impl TryFrom<u32> for Format {
    type Error = String;

    fn try_from(number: u32) -> Result<Self, String> {
        match number {
            1 => Ok(Self::One),
            _ => Err(format!("this release reads format 1, not {number}")),
        }
    }
}

impl From<Format> for u32 {
    fn from(format: Format) -> Self {
        format as u32
    }
}

impl Tuning {
    /// Reads a file. On the web, pass `include_str!` to [`Self::from_ron`] instead.
    ///
    /// # Errors
    /// [`TuningError::Io`], or as [`Self::from_ron`].
    pub fn load(path: impl AsRef<Path>) -> Result<Self, TuningError> {
        let path = path.as_ref();
        Self::from_ron(&fs::read_to_string(path).map_err(io_error(path))?)
    }

    /// Writes a file. If that fails, any file already there is left whole.
    ///
    /// # Errors
    /// [`TuningError::Io`].
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), TuningError> {
        let path = path.as_ref();
        let draft = path.with_added_extension("draft");
        fs::write(&draft, self.to_ron())
            .and_then(|()| fs::rename(&draft, path).inspect_err(|_| drop(fs::remove_file(&draft))))
            .map_err(io_error(path))
    }

    /// Reads the text of a file. Every field but `format` may be left out, and is then not applied.
    ///
    /// # Errors
    /// [`TuningError::Invalid`], with the field and line at fault.
    pub fn from_ron(text: &str) -> Result<Self, TuningError> {
        let text = text.trim_start_matches('\u{feff}');
        let mut reader = ron::Deserializer::from_str(text).map_err(|error| invalid(None, error))?;
        let file: File = serde_path_to_error::deserialize(&mut reader).map_err(|error| {
            let known = error.path().iter().map(ToString::to_string);
            let field = known.filter(|name| name != "?").reduce(|a, b| a + "." + &b);
            invalid(field, reader.span_error(error.into_inner()))
        })?;
        reader
            .end()
            .map_err(|error| invalid(None, reader.span_error(error)))?;
        Ok(Self {
            search: file.search,
            movement: file.movement,
            landmarks: file.landmarks,
            cache: file.cache,
            budget: file.budget,
            omitted: Omitted {
                file: Some(ron::from_str(text).map_err(|error| invalid(None, error))?),
            },
        })
    }

    /// The text of a file.
    pub fn to_ron(&self) -> String {
        let file = File {
            format: Format::One,
            search: self.search.clone(),
            movement: self.movement,
            landmarks: self.landmarks,
            cache: self.cache,
            budget: self.budget,
        };
        let style = ron::ser::PrettyConfig::default().new_line("\n");
        ron::ser::to_string_pretty(&file, style).expect("every field is plain data") + "\n"
    }
}

fn io_error(path: &Path) -> impl FnOnce(io::Error) -> TuningError {
    move |error| TuningError::Io {
        path: path.into(),
        error,
    }
}

fn invalid(field: Option<String>, error: ron::error::SpannedError) -> TuningError {
    let missing = match error.code {
        ron::Error::MissingStructField { field, .. } => Some(field.into()),
        _ => None,
    };
    TuningError::Invalid {
        field: field.or(missing),
        line: error.span.end.line,
        reason: error.code.to_string(),
    }
}
