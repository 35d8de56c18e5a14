//! The kinds of finding. Scripts depend on their names, so a name never changes its meaning.

use serde::{Serialize, Serializer};

/// How much a finding matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// The file must not ship.
    Error,
    /// The file works, and could be better.
    Warning,
}

macro_rules! codes {
    ($($variant:ident $name:literal $severity:ident $meaning:literal $remedy:expr;)*) => {
        /// A kind of finding.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[non_exhaustive]
        pub enum Code {
            $(#[doc = $meaning] $variant,)*
        }

        impl Code {
            /// Every kind.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// The name that reports use.
            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }

            /// How much it matters.
            pub fn severity(self) -> Severity {
                match self { $(Self::$variant => Severity::$severity,)* }
            }

            /// What to do about it.
            pub fn remedy(self) -> &'static str {
                match self { $(Self::$variant => $remedy,)* }
            }
        }
    };
}

const COPY_AGAIN: &str = "Copy the file again, or cook it again.";
/// For bytes that have the right checksums, and so were written as they are.
const BAD_WRITER: &str = "Cook the level again. If bvhcook wrote this file, report the fault with its source.";

codes! {
    Unreadable "unreadable" Error "The file or its source cannot be read." "Check the path and its permissions.";
    NotALevel "not-a-level" Error "It does not start as a cooked level does."
        "Name the .bvh file: cook a glTF first, and fetch a Git LFS pointer.";
    TextMode "text-mode" Error "A transfer has changed its line ends." "Store and copy .bvh files as binary.";
    NewerFormat "newer-format" Error "It has a version, section or target that this program does not know."
        "Update bvhcook.";
    WrongLength "wrong-length" Error "It is shorter or longer than its header says." COPY_AGAIN;
    BadTable "bad-table" Error "Its section table is damaged." COPY_AGAIN;
    BadChecksum "bad-checksum" Error "A section's bytes are damaged." COPY_AGAIN;
    BadPadding "bad-padding" Error "The bytes between sections are not zero." COPY_AGAIN;
    BadSection "bad-section" Error "A section is missing, or cannot be decoded." BAD_WRITER;
    BadRecord "bad-record" Error "A name, or a record that leads back to the source, is out of range." BAD_WRITER;
    BadPlacement "bad-placement" Error "A placement's piece, layers, part or matrices are wrong." BAD_WRITER;
    BadTree "bad-tree" Error "A tree refers to what does not exist, or loops." BAD_WRITER;
    TooDeep "too-deep" Error "A tree is deeper than the format or its own record allows." BAD_WRITER;
    BadLeaf "bad-leaf" Error "A leaf has more triangles than the format allows, or none." BAD_WRITER;
    BadTriangle "bad-triangle" Error "A triangle is not finite, or its id is out of range or not its own." BAD_WRITER;
    Unreachable "unreachable" Error "No traversal leads to some triangle or placement." BAD_WRITER;
    BoxTooSmall "box-too-small" Error "A query can miss a triangle, because its boxes do not cover it." BAD_WRITER;
    WrongTotals "wrong-totals" Error "The summary's counts or bounds are not those of the geometry." BAD_WRITER;
    TargetsDiffer "targets-differ" Error "Two targets hold different triangles." BAD_WRITER;
    RaysDiffer "rays-differ" Error "Two targets answer a ray differently." BAD_WRITER;
    BadList "bad-list" Error "A world's list is malformed, or places a level where it cannot stand." "Correct the list.";
    StaleList "stale-list" Error "A file has not the checksum or the bounds that its world lists."
        "Cook the world again, or copy its list and all its cells together.";
    StaleSource "stale-source" Error "It is not the cook of the source as that is now." "Cook the level again.";
    StaleRules "stale-rules" Error "It was cooked with other options than these." "Cook the level again with them.";
    OverBytes "over-bytes" Error "The file or a target is larger than its budget."
        "Simplify or instance meshes, keep fewer targets, or raise the budget.";
    OverTriangles "over-triangles" Error "It has more triangles than its budget."
        "Simplify or exclude the nodes that `bvhcook inspect` lists, or raise the budget.";
    OverDepth "over-depth" Error "A tree is deeper than its budget."
        "Simplify the densest meshes, cook with a larger --max-leaf, or raise the budget.";
    OverCost "over-cost" Error "Rays take more steps than its budget."
        "Look for the hot places with `bvhcook render --mode heat`, or raise the budget.";
    UnusedBudget "unused-budget" Warning "The budget names a target that the file lacks."
        "Correct the target's name in the budget, or cook that target.";
    Unproven "unproven" Warning "The boxes are too tangled to prove, in reasonable time, that they cover a triangle."
        "Turn a shared mesh's large flat faces to follow its own axes, or cook with --quality fast --instances flatten.";
    EmptyLevel "empty-level" Warning "It has no triangles." "Check the export, and the cook's --scene and filters.";
    FarFromOrigin "far-from-origin" Warning "It lies so far from its origin that `f32` has deformed its triangles."
        "Cook it with --origin auto.";
    Hole "hole" Warning "A floor or a wall has an opening that leads out of the level, or to a long fall."
        "Put back the missing faces, or move the tile that belongs there.";
    Crack "crack" Warning "Two surfaces nearly meet, and rays pass between them."
        "Weld or snap the edges together, or let them overlap.";
    FlippedFaces "flipped-faces" Warning "Part of a surface faces the other way, so queries that cull backs pass through it."
        "Flip those faces, or recalculate the mesh's normals.";
    Slivers "slivers" Warning "A node has triangles that are far longer than they are wide."
        "Merge the vertices that nearly coincide, or triangulate the faces again.";
    DuplicateFaces "duplicate-faces" Warning "A node has faces that lie exactly on others, and face the same way."
        "Delete the doubled faces, or the doubled object.";
    StrayObject "stray-object" Warning "A node lies far from the rest of the level."
        "Move or delete it, or leave it out with --exclude.";
}

impl Code {
    /// Whether the geometry cannot be trusted.
    pub(super) fn is_damage(self) -> bool {
        let is_stale = matches!(self, Self::StaleSource | Self::StaleRules | Self::StaleList);
        let is_over = matches!(self, Self::OverBytes | Self::OverTriangles | Self::OverDepth | Self::OverCost);
        self.severity() == Severity::Error && !is_stale && !is_over
    }
}

impl Serialize for Code {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}
