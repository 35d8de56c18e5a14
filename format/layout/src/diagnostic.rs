//! Says where a description is wrong, why, and what to do.

use std::fmt;
use std::ops::Range;

use codespan_reporting::diagnostic::{self, Label};
use codespan_reporting::files::SimpleFile;
use codespan_reporting::term;

/// A mistake in a description.
#[derive(Clone, Debug)]
pub struct Diagnostic {
    /// The bytes of the description that are wrong.
    pub span: Range<usize>,
    /// What is wrong with them.
    pub cause: String,
    /// What to do about it.
    pub hint: String,
}

pub(crate) type Result<T> = std::result::Result<T, Diagnostic>;

/// Blames `text`, a slice of the description. The span holds addresses until [`Diagnostic::within`] has run.
pub(crate) fn fault(text: &str, cause: impl Into<String>, hint: impl Into<String>) -> Diagnostic {
    let start = text.as_ptr().addr();
    Diagnostic { span: start..start + text.len(), cause: cause.into(), hint: hint.into() }
}

/// Blames a name that is none of `known`, and offers the nearest that is.
pub(crate) fn unknown<'a>(kind: &str, name: &str, known: impl IntoIterator<Item = &'a str>) -> Diagnostic {
    let known: Vec<&str> = known.into_iter().collect();
    let hint = match known.iter().map(|other| (strsim::osa_distance(name, other), other)).min() {
        Some((distance, nearest)) if distance <= name.len().div_ceil(3) => format!("did you mean `{nearest}`?"),
        Some(_) => format!("there are `{}`", known.join("`, `")),
        None => format!("declare the {kind} first"),
    };
    fault(name, format!("unknown {kind} `{name}`"), hint)
}

pub(crate) fn repeated(name: &str) -> Diagnostic {
    fault(name, format!("`{name}` is defined twice"), "rename one of them")
}

pub(crate) fn misplaced(name: &str, hint: &str) -> Diagnostic {
    fault(name, format!("`{name}` cannot be here"), hint)
}

impl Diagnostic {
    pub(crate) fn within(self, source: &str) -> Self {
        let offset = |address: usize| address.saturating_sub(source.as_ptr().addr()).min(source.len());
        Self { span: offset(self.span.start)..offset(self.span.end), ..self }
    }

    /// The mistake as a compiler shows it, under the lines that it is in.
    pub fn render(&self, file_name: &str, source: &str) -> String {
        // A description may come from a stranger's file, and must not drive the terminal.
        let is_plain = |byte: u8| byte.is_ascii_graphic() || b" \t\n".contains(&byte);
        let shown: String = source.bytes().map(|byte| if is_plain(byte) { byte.into() } else { ' ' }).collect();
        let diagnostic = diagnostic::Diagnostic::error()
            .with_message(&self.cause)
            .with_label(Label::primary((), self.span.clone()))
            .with_note(format!("hint: {}", self.hint));
        term::emit_into_string(&term::Config::default(), &SimpleFile::new(file_name, shown), &diagnostic)
            .map_or_else(|_| self.to_string(), |text| text.trim_end().into())
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} (at byte {})", self.cause, self.span.start)
    }
}

impl std::error::Error for Diagnostic {}
