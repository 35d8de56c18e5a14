//! Reads the colliders of `KHR_physics_rigid_bodies` and `OMI_physics_body`, and of the drafts that Godot has exported.

use std::collections::HashMap;

use glam::DMat4;
use serde_json::Value;

use super::tessellate::ImplicitShape;
use crate::gltf::fault::{Context, Fallible, quote};
use crate::gltf::hierarchy::Hierarchy;
use crate::gltf::json::{Gltf, Int, Node, RootExtensions};

/// How far an endless plane is cooked each way, in metres.
pub const PLANE_REACH: f64 = 10_000.0;

/// What a node collides with, in its own space.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Collider {
    /// An index into [`Colliders::shapes`].
    Shape(usize),
    Mesh {
        mesh: Int,
        convex: bool,
    },
    /// The meshes of a node and of all below it.
    Subtree {
        root: Int,
        convex: bool,
    },
}

pub struct Colliders {
    /// A fault matters only if the node is kept.
    pub of_node: Vec<Option<Fallible<Collider>>>,
    pub shapes: Vec<ImplicitShape>,
    pub triggers: u64,
    /// The nodes whose plane has no end.
    pub endless: Vec<usize>,
    /// Shapes that many nodes name are one mesh.
    known: HashMap<(ShapeList, Int), Collider>,
}

/// A list of shapes at the top of the file.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum ShapeList {
    Khr,
    Omi,
    OmiDraft,
}

/// A collider or a trigger, as a node has it.
#[derive(Clone, Copy)]
struct Volume<'a> {
    list: ShapeList,
    /// It has the index of a shape, a mesh or a node, or is itself a shape.
    geometry: &'a Value,
    is_trigger: bool,
}

impl ShapeList {
    fn shape(self, gltf: &Gltf, Int(index): Int) -> Fallible<&Value> {
        let RootExtensions { khr_shapes, omi_shapes, omi_colliders, .. } =
            gltf.extensions.get().within(|| "`extensions`")?;
        let (name, shapes) = match self {
            Self::Khr => ("KHR_implicit_shapes", &khr_shapes["shapes"]),
            Self::Omi => ("OMI_physics_shape", &omi_shapes["shapes"]),
            Self::OmiDraft => ("OMI_collider", &omi_colliders["colliders"]),
        };
        let count = shapes.as_array().map_or(0, Vec::len);
        shapes.get(index).ok_or_else(|| format!("shape {index} does not exist: {name} has {count}"))
    }
}

impl Volume<'_> {
    fn has_geometry(&self) -> bool {
        ["shape", "mesh", "node", "collider", "type"].iter().any(|key| index(self.geometry, key) != Ok(None))
    }

    fn shape_index(&self) -> Fallible<Option<Int>> {
        index(self.geometry, if self.list == ShapeList::OmiDraft { "collider" } else { "shape" })
    }
}

fn member<'a>(extension: &'a Option<Box<Value>>, key: &str) -> &'a Value {
    extension.as_deref().map_or(&Value::Null, |extension| &extension[key])
}

/// OMI writes -1 for no index.
fn index(object: &Value, key: &str) -> Fallible<Option<Int>> {
    match &object[key] {
        value if value.is_null() || value.as_f64() == Some(-1.0) => Ok(None),
        value => serde::Deserialize::deserialize(value).map(Some).map_err(|cause| format!("`{key}`: {cause}")),
    }
}

/// Those without geometry only group the ones below them, and are left out. KHR has no such collider.
fn volumes<'a>(gltf: &'a Gltf, hierarchy: &Hierarchy, node: usize) -> impl Iterator<Item = Volume<'a>> {
    let own = &gltf.nodes[node].extensions;
    let bodies =
        [(ShapeList::Khr, &own.khr_body), (ShapeList::Omi, &own.omi_body)].into_iter().flat_map(|(list, body)| {
            [("collider", false), ("trigger", true)].map(|(key, is_trigger)| {
                let volume = member(body, key);
                Volume { list, geometry: volume.get("geometry").unwrap_or(volume), is_trigger }
            })
        });
    // In the drafts a shape stands beside its body or below it, and either may say that it is a trigger.
    let is_area = |node: usize| member(&gltf.nodes[node].extensions.omi_body, "type") == "trigger";
    let in_area = is_area(node) || hierarchy.parent[node].is_some_and(is_area);
    let drafts = [(ShapeList::Omi, &own.omi_shape), (ShapeList::OmiDraft, &own.omi_collider)].into_iter();
    let drafts = drafts.filter_map(move |(list, geometry)| {
        let volume = Volume { list, geometry: geometry.as_deref()?, is_trigger: false };
        let listed = volume.shape_index().ok().flatten().and_then(|index| list.shape(gltf, index).ok());
        let is_trigger = in_area || parameters(listed.unwrap_or(volume.geometry))["isTrigger"] == true;
        Some(Volume { is_trigger, ..volume })
    });
    let is_declared = |volume: &Volume| {
        volume.geometry.is_object() && (volume.has_geometry() || (volume.list == ShapeList::Khr && !volume.is_trigger))
    };
    bodies.chain(drafts).filter(is_declared)
}

/// They are under the name of the shape's type or, in the drafts, beside it.
fn parameters(shape: &Value) -> &Value {
    shape["type"].as_str().and_then(|kind| shape.get(kind)).unwrap_or(shape)
}

/// Whether the node declares anything solid.
pub fn has_collider(gltf: &Gltf, hierarchy: &Hierarchy, node: usize) -> bool {
    hierarchy.in_scene[node] && volumes(gltf, hierarchy, node).any(|volume| !volume.is_trigger)
}

/// Whether the node is a body that a simulation or a script moves.
pub fn moves(node: &Node) -> bool {
    let (khr, omi) = (&node.extensions.khr_body, &node.extensions.omi_body);
    let is_fixed = |kind: &Value| kind == "static" || kind == "trigger";
    member(khr, "motion").is_object()
        || (member(omi, "motion").is_object() && !is_fixed(&member(omi, "motion")["type"]))
        || (member(omi, "type").is_string() && !is_fixed(member(omi, "type")))
}

impl Colliders {
    pub fn read(gltf: &Gltf, hierarchy: &Hierarchy) -> Self {
        let of_node = vec![None; gltf.nodes.len()];
        let mut all = Self { of_node, shapes: Vec::new(), triggers: 0, endless: Vec::new(), known: HashMap::new() };
        for node in (0..gltf.nodes.len()).filter(|&node| hierarchy.in_scene[node]) {
            all.triggers += u64::from(volumes(gltf, hierarchy, node).any(|volume| volume.is_trigger));
            let solid = volumes(gltf, hierarchy, node).find(|volume| !volume.is_trigger);
            all.of_node[node] = solid.map(|volume| {
                let collider = all.collider(gltf, &volume).within(|| "its collider")?;
                Ok(all.ended(collider, node, &hierarchy.world[node]))
            });
        }
        all
    }

    fn collider(&mut self, gltf: &Gltf, volume: &Volume) -> Fallible<Collider> {
        let (Volume { list, geometry, .. }, convex) = (*volume, volume.geometry["convexHull"] == true);
        if let Some(index) = volume.shape_index()? {
            let collider = match self.known.get(&(list, index)) {
                Some(&known) => known,
                None => self.shape(list, list.shape(gltf, index)?).within(|| format!("shape {}", index.0))?,
            };
            self.known.insert((list, index), collider);
            return Ok(collider);
        }
        match (index(geometry, "node")?, index(geometry, "mesh")?) {
            (Some(root), _) => Ok(Collider::Subtree { root, convex }),
            (None, Some(mesh)) if list == ShapeList::Khr => Ok(Collider::Mesh { mesh, convex }),
            _ if volume.has_geometry() => self.shape(list, geometry),
            _ => Err("it names no shape, mesh or node: give it a `geometry`, or --exclude the node".into()),
        }
    }

    fn shape(&mut self, list: ShapeList, shape: &Value) -> Fallible<Collider> {
        let (kind, given) = (shape["type"].as_str().unwrap_or_default(), parameters(shape));
        let length = |name: &str, value: &Value, default: f64| match value.as_f64() {
            None if value.is_null() => Ok(default),
            Some(length) if (0.0..=f32::MAX.into()).contains(&length) => Ok(length),
            _ => Err(format!("its `{name}` must be a length, 0 or more")),
        };
        let read = |key: &str, default| length(key, &given[key], default);
        let radius = read("radius", if list == ShapeList::Khr && kind != "sphere" { 0.25 } else { 0.5 })?;
        let radii = [read("radiusBottom", radius)?, read("radiusTop", radius)?];
        let height = |omi: f64| read("height", if list == ShapeList::Khr { 0.5 } else { omi });
        let shape = match kind {
            "box" => match given["size"].as_array().map(Vec::as_slice) {
                None if given["size"].is_null() => ImplicitShape::Box { size: [1.0; 3] },
                Some([x, y, z]) => ImplicitShape::Box {
                    size: [length("size", x, 1.0)?, length("size", y, 1.0)?, length("size", z, 1.0)?],
                },
                _ => return Err("its `size` must be three lengths".into()),
            },
            "sphere" => ImplicitShape::Capsule { height: 0.0, radii },
            // Godot writes one `radius`, and a height that includes the caps.
            "capsule" if list != ShapeList::Khr && !given["radius"].is_null() => {
                ImplicitShape::Capsule { height: (height(2.0)? - 2.0 * radius).max(0.0), radii }
            }
            "capsule" => ImplicitShape::Capsule { height: height(1.0)?, radii },
            "cylinder" => ImplicitShape::Cylinder { height: height(2.0)?, radii },
            "plane" => ImplicitShape::Plane {
                size: [read("sizeX", f64::INFINITY)?, read("sizeZ", f64::INFINITY)?],
                double_sided: given["doubleSided"] == true,
            },
            "trimesh" | "mesh" | "convex" | "hull" => {
                let convex = matches!(kind, "convex" | "hull") || given["convexHull"] == true;
                return Ok(Collider::Mesh { mesh: index(given, "mesh")?.ok_or("it names no `mesh`")?, convex });
            }
            _ => return Err(format!("its type, {}, is not known: use a mesh, or --exclude the node", quote(kind))),
        };
        Ok(self.add(shape))
    }

    /// Gives an endless plane the size that reaches [`PLANE_REACH`] under its node's transform.
    fn ended(&mut self, collider: Collider, node: usize, world: &DMat4) -> Collider {
        let Collider::Shape(index) = collider else { return collider };
        let ImplicitShape::Plane { mut size, double_sided } = self.shapes[index] else { return collider };
        if !size.contains(&f64::INFINITY) {
            return collider;
        }
        for (size, axis) in size.iter_mut().zip([world.x_axis, world.z_axis]).filter(|(size, _)| size.is_infinite()) {
            *size = (2.0 * PLANE_REACH / axis.length()).min(f32::MAX.into());
        }
        self.endless.push(node);
        self.add(ImplicitShape::Plane { size, double_sided })
    }

    fn add(&mut self, shape: ImplicitShape) -> Collider {
        self.shapes.push(shape);
        Collider::Shape(self.shapes.len() - 1)
    }
}
