//! Emits a view for the loader's shader.

use std::collections::BTreeSet;

use super::{Dialect, Term, print};
use crate::ir::{Code, Function, Operation, Value};
use crate::{Layout, Triangles};

/// A GPU has no rounding modes, may flush denormals and may divide 2.5 ulps off, so this steps past all of that.
const BELOW: &str = "
fn bvh_below(x: f32) -> f32 {
    return x - (abs(x) * 0x1p-21f + 0x1p-126f);
}
";

impl Layout {
    /// WGSL to give to the loader's `Shader::from_view`.
    pub fn wgsl(&self) -> String {
        let (notice, width) = (self.notice(), self.width);
        let carried =
            if self.carried > 0 { format!("\n    carried: array<u32, {}>,", self.carried) } else { String::new() };
        let [root, descend, describe] = self.bodies(body);
        let below = if [&root, &descend, &describe].iter().any(|body| body.contains("bvh_below")) { BELOW } else { "" };
        let triangles = match self.triangles {
            Triangles::Inline => "inline",
            Triangles::Indexed => "indexed",
        };
        let skip_unused = self.unused.map_or(String::new(), |unused| {
            // The traversal of a binary tree looks at the box alone.
            let nothing = "BvhChild(vec3f(BVH_FAR), vec3f(-BVH_FAR), BVH_NONE)";
            format!("\n    if reached.reference == {unused:#x}u {{\n        return {nothing};\n    }}")
        });
        let Links { declarations, of_root, of_child, reach } = self.links();
        format!(
            "{notice}

const BVH_WIDTH = {width}u;

struct BvhDecoded {{
    reference: u32,
    count: u32,
    first: u32,
    lower: vec3f,
    upper: vec3f,{carried}
}}
{declarations}{below}
fn bvh_layout_root(piece: BvhPiece) -> BvhDecoded {{
    var next = BvhDecoded();
    {root}
    return next;
}}

fn bvh_layout_descend(piece: BvhPiece, node: BvhDecoded, lane: u32) -> BvhDecoded {{
    var next = node;
    {descend}
    return next;
}}

fn bvh_layout_describe(piece: BvhPiece, node: BvhDecoded) -> BvhDecoded {{
    var next = node;
    {describe}
    return next;
}}

fn bvh_view_root(piece: BvhPiece) -> u32 {{
    let child = bvh_layout_describe(piece, bvh_layout_root(piece));
    return select(bvh_leaf_link(child.first, child.count), bvh_node_link({of_root}), child.count == 0u);
}}

fn bvh_view_child(piece: BvhPiece, node: u32, lane: u32) -> BvhChild {{
    let root = bvh_layout_root(piece);
    {reach}{skip_unused}
    let child = bvh_layout_describe(piece, reached);
    let link = select(bvh_leaf_link(child.first, child.count), bvh_node_link({of_child}), child.count == 0u);
    return BvhChild(child.lower, child.upper, link);
}}

fn bvh_view_triangle(piece: BvhPiece, slot: u32) -> BvhTriangle {{
    return bvh_{triangles}_triangle(piece, slot);
}}
"
        )
    }

    fn links(&self) -> Links {
        if self.carried > 0 {
            return Links {
                declarations: "
// A link has no room for what is carried. It holds a depth and a lane, and this holds the node that was last opened at
// each depth, which in a depth-first traversal is the parent.
var<private> bvh_path: array<BvhDecoded, BVH_MAX_DEPTH>;
",
                of_root: "0u",
                of_child: "((depth + 1u) << 3u) | lane",
                reach: "let depth = min(node >> 3u, BVH_MAX_DEPTH - 1u);
    if depth == 0u {
        bvh_path[0] = root;
    } else if lane == 0u {
        bvh_path[depth] = bvh_layout_descend(piece, bvh_path[depth - 1u], node & 7u);
    }
    let reached = bvh_layout_descend(piece, bvh_path[depth], lane);",
            };
        }
        if self.plain_binary && self.view.paired {
            let left = "bvh_layout_descend(piece, child, 0u).reference";
            let reach = "// A link holds the left child, so opening a node reads only its children.
    var reached = root;
    reached.reference = node + lane;";
            return Links { declarations: "", of_root: left, of_child: left, reach };
        }
        let reach = "var opened = root;
    opened.reference ^= node;
    let reached = bvh_layout_descend(piece, opened, lane);";
        Links { declarations: "", of_root: "0u", of_child: "child.reference ^ root.reference", reach }
    }
}

/// What the traversal's link to an interior node holds.
struct Links {
    declarations: &'static str,
    of_root: &'static str,
    of_child: &'static str,
    /// Statements that turn `node` and `lane` into the child, `reached`.
    reach: &'static str,
}

/// The word that an operation reads, if it is known and its row is whole `vec4u`s.
fn in_vector(function: &Function, operation: &Operation) -> Option<(Value, u32)> {
    let (Code::Word, &[row, word]) = (operation.code, &operation.operands[..]) else { return None };
    let is_aligned = matches!(function.operations[row].code, Code::Row(words) if words % 4 == 0);
    function.operations[word].constant().filter(|_| is_aligned).map(|word| (row, word))
}

fn body(function: &Function) -> (Vec<String>, Vec<Term>) {
    let spell = |operation: &Operation, operands: Vec<Term>| match (operation.code, in_vector(function, operation)) {
        (Code::Input(input), _) => Layout::member(input),
        (Code::Row(words), _) => Term::fill(&format!("piece.starts.x + $0 * 4u + $1 * {}u", 4 * words), &operands),
        (_, Some((_, word))) => Term::tight(format!("{}_row{}[{}]", operands[0].text, word / 4, word % 4)),
        _ => Term::of(function, operation, operands, Dialect::Wgsl),
    };
    print(function, spell, |value, name, text| {
        let words = function.operations.iter().filter_map(|operation| in_vector(function, operation));
        let vectors: BTreeSet<u32> = words.filter(|(row, _)| *row == value).map(|(_, word)| word / 4).collect();
        let load = |vector: &u32| format!("\n    let {name}_row{vector} = bvh_row_after({name}, {vector}u);");
        format!("let {name} = {text};{}", vectors.iter().map(load).collect::<String>())
    })
}
