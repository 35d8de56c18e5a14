//! What a check found, and where.

use std::fmt;

use bvhcook_format as format;
use bvhcook_loader::decoded::TreeFault;
use serde::Serialize;

use super::{Code, Severity};

/// A report lists this many findings of each kind.
pub const LISTED: usize = 20;
/// A name is cut after this many characters, so that a report's size does not depend on a level's whims.
const NAME_CHARS: usize = 256;

/// One thing that is wrong with a file.
#[derive(Clone, Debug, Serialize)]
pub struct Finding {
    /// Its kind.
    pub code: Code,
    /// See [`Code::severity`].
    pub severity: Severity,
    /// Where it is.
    pub place: Box<Place>,
    /// What is wrong. Names in it are quoted and escaped.
    pub message: String,
    /// See [`Code::remedy`].
    pub remedy: &'static str,
}

/// Where a finding is. With no field set, it is about the whole file.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Place {
    /// A level of a world, by its index in the list.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub level: Option<usize>,
    /// That level's file, as it is listed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    /// A target.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub target: Option<String>,
    /// A section.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub section: Option<String>,
    /// A byte of the file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub offset: Option<u64>,
    /// A piece of the target.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub piece: Option<usize>,
    /// A node of the source.
    #[serde(flatten)]
    pub node: Option<NodeName>,
    /// A point to look at, in the level's axes and units.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub position: Option<[f32; 3]>,
    /// How wide a gap is, in the level's units.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub width: Option<f32>,
    /// The unit normal of the surface that a gap is in.
    #[serde(skip)]
    pub front: Option<[f32; 3]>,
    /// The ends of the edges along a gap.
    #[serde(skip)]
    pub outline: Vec<[[f32; 3]; 2]>,
}

/// Names a node of the source. It displays quoted and escaped.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct NodeName {
    /// Its name, or the start of a very long one.
    #[serde(rename = "node")]
    pub name: Option<String>,
    /// Its index in the glTF.
    #[serde(rename = "node_index")]
    pub index: u32,
}

impl NodeName {
    pub(crate) fn new(index: u32, name: Option<&str>) -> Self {
        Self { name: name.map(|name| name.chars().take(NAME_CHARS).collect()), index }
    }
}

impl Finding {
    pub(crate) fn new(code: Code, message: impl ToString) -> Self {
        let (severity, remedy) = (code.severity(), code.remedy());
        Self { code, severity, place: Box::default(), message: message.to_string(), remedy }
    }

    pub(crate) fn in_level(mut self, index: usize) -> Self {
        self.place.level = Some(index);
        self
    }

    pub(crate) fn in_target(mut self, target: &str) -> Self {
        self.place.target = Some(target.into());
        self
    }

    pub(crate) fn in_section(mut self, section: impl ToString) -> Self {
        self.place.section = Some(section.to_string());
        self
    }

    pub(crate) fn at_node(mut self, node: NodeName) -> Self {
        self.place.node = Some(node);
        self
    }

    pub(crate) fn at_position(mut self, position: [f32; 3]) -> Self {
        self.place.position = Some(position);
        self
    }

    fn at_offset(mut self, offset: u64) -> Self {
        self.place.offset = Some(offset);
        self
    }
}

impl From<format::Error> for Finding {
    fn from(error: format::Error) -> Self {
        use format::Error as E;
        let new = |code| Self::new(code, error);
        match error {
            E::NotALevel => new(Code::NotALevel),
            E::TextMode => new(Code::TextMode),
            E::Version { .. } => new(Code::NewerFormat),
            E::Unsupported(section) => new(Code::NewerFormat).in_section(section),
            E::Truncated { .. } | E::TooLong { .. } => new(Code::WrongLength),
            E::Misaligned => new(Code::Unreadable),
            E::Table(_) => new(Code::BadTable),
            E::Checksum { section, offset } => new(Code::BadChecksum).in_section(section).at_offset(offset),
            E::Padding { offset } => new(Code::BadPadding).at_offset(offset),
            E::MissingSection(section) => new(Code::BadSection).in_section(section),
            E::Malformed { section, .. } => new(Code::BadSection).in_section(section),
            _ => new(Code::BadSection),
        }
    }
}

impl From<bvhcook_loader::Error> for Finding {
    fn from(error: bvhcook_loader::Error) -> Self {
        match error {
            bvhcook_loader::Error::Format(error) => error.into(),
            bvhcook_loader::Error::UnknownTarget(_) => Self::new(Code::NewerFormat, error),
            _ => Self::new(Code::BadSection, error),
        }
    }
}

impl From<TreeFault> for Finding {
    fn from(fault: TreeFault) -> Self {
        let code = match fault {
            TreeFault::OutOfRange | TreeFault::NotATree => Code::BadTree,
            TreeFault::TooDeep => Code::TooDeep,
            TreeFault::LeafSize(_) => Code::BadLeaf,
        };
        Self::new(code, fault)
    }
}

impl fmt::Display for NodeName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "node {}", self.index)?;
        self.name.as_ref().map_or(Ok(()), |name| write!(f, " {name:?}"))
    }
}

/// The place and the message.
impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Place { level, file, target, section, piece, node, position, .. } = &*self.place;
        // The container's own messages name their section and offset.
        let section = section.as_ref().filter(|name| !self.message.contains(&format!("section {name}")));
        let parts = [
            level.map(|index| file.iter().fold(format!("level {index}"), |level, file| format!("{level} {file:?}"))),
            target.as_ref().map(|name| format!("target {name}")),
            section.map(|name| format!("section {name}")),
            piece.map(|index| format!("piece {index}")),
            node.as_ref().map(NodeName::to_string),
            position.map(|[x, y, z]| format!("at {x},{y},{z}")),
        ];
        match Vec::from_iter(parts.into_iter().flatten()).join(", ").as_str() {
            "" => f.write_str(&self.message),
            place => write!(f, "{place}: {}", self.message),
        }
    }
}

impl std::error::Error for Finding {}

/// Fails with a finding unless a condition holds. A comparison with a NaN does not.
macro_rules! require {
    ($holds:expr, $code:ident, $($message:tt)+) => {{
        let holds: bool = $holds;
        if !holds {
            return Err($crate::validate::Finding::new($crate::validate::Code::$code, format_args!($($message)+)));
        }
    }};
}
pub(crate) use require;
