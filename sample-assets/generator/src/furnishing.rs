//! Places the props and the spawn point.

use glam::{Vec3, vec3};
use serde_json::{Value, json};

use crate::architecture::{BAYS, CEILING, DAIS, GALLERY, SIDES};
use crate::gltf::{Document, numbers};
use crate::props;
use crate::shapes::{Patch, circle};

/// Adds the nodes, and returns their roots.
pub fn furnish(document: &mut Document) -> Vec<usize> {
    let (gallery, dais) = (GALLERY as f32 / 100.0, DAIS as f32 / 100.0);
    let corners =
        |reach: f32, y: f32| [(1., 1.), (1., -1.), (-1., 1.), (-1., -1.)].map(|(x, z)| vec3(x * reach, y, z * reach));
    let around = |out, y, alongs: &[i32]| -> Vec<_> {
        SIDES.iter().flat_map(|side| alongs.iter().map(move |&along| side.point(out, y, along))).collect()
    };
    let colonnade = |y: i32| [&around(600, y, &[-300, 0, 300])[..], &corners(6.0, y as f32 / 100.0)].concat();

    let in_bays = BAYS.map(|bay| [-100, -60, -20, 20, 60, 100].map(|offset| bay + offset));
    let mut balusters = around(600, GALLERY, in_bays.as_flattened());
    balusters.extend((0..10).map(|index| vec3(-13.35 + 0.4 * index as f32, gallery, -3.32)));

    let mut lanterns = around(762, CEILING, &[-300, 300]);
    lanterns.extend([-7.5, -4.5, -1.5, 1.5].map(|z| vec3(13.5, 4.9, z)));
    lanterns.extend([vec3(13.5, 3.78, 6.0), vec3(-12.5, 3.78, -6.0), vec3(-12.5, 7.2, -6.0)]);

    let barrels = [vec3(17.1, 0., 8.6), vec3(16.3, 0., 8.6), vec3(17.1, 0., 7.8), vec3(-15.1, 0., -8.6)];
    let chests = [vec3(10.0, 0., 8.5), vec3(10.95, 0., 8.5), vec3(10.45, 0.8, 8.5), vec3(-14.2, 0., -8.5)];
    vec![
        copies(document, "Pillar", &props::pillar(), &colonnade(0)),
        instances(document, "Posts", &props::post(), &colonnade(GALLERY)),
        instances(document, "Balusters", &props::baluster(), &balusters),
        copies(document, "Cypress", &props::cypress(), &corners(4.0, 0.1)),
        copies(document, "Lantern", &props::lantern(), &lanterns),
        copies(document, "Barrel", &props::barrel(), &barrels),
        copies(document, "Chest", &props::chest(), &chests),
        copies(document, "Table", &props::table(), &[vec3(11.3, 0., 1.0), vec3(15.7, 0., 0.), vec3(11.0, dais, -7.8)]),
        benches(document),
        single(document, "Fountain", &props::fountain(), json!({})),
        single(
            document,
            "Door",
            &props::door(),
            json!({"translation": [9.25, 0, 5.4], "extras": {"swing_degrees": 90}}),
        ),
        single(document, "Fence", &props::fence(), json!({"translation": [-12.5, 0, -6.5]})),
        document.node(json!({"name": "Spawn", "translation": [0, 0, 4], "extras": {"spawn": "player"}})),
        single(document, "Trellis", &props::trellis(), json!({"translation": [1.9, 0, 3.2]})),
    ]
}

fn single(document: &mut Document, name: &str, patches: &[Patch], mut node: Value) -> usize {
    node["name"] = name.into();
    node["mesh"] = document.mesh(name, patches).into();
    document.node(node)
}

/// A node for each place, all sharing one mesh, and numbered as Blender does.
fn copies(document: &mut Document, name: &str, patches: &[Patch], places: &[Vec3]) -> usize {
    let mesh = document.mesh(name, patches);
    let place = |(place, number): (&Vec3, u32)| {
        document
            .node(json!({"name": format!("{name}.{number:03}"), "mesh": mesh, "translation": numbers(place.as_ref())}))
    };
    let children = places.iter().zip(1..).map(place).collect();
    document.group(&format!("{name} group"), children)
}

/// One node with `EXT_mesh_gpu_instancing`.
fn instances(document: &mut Document, name: &str, patches: &[Patch], places: &[Vec3]) -> usize {
    let translations = document.floats(places.iter().map(Vec3::to_array), None);
    let extension = json!({"EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": translations}}});
    single(document, name, patches, json!({"extensions": extension}))
}

/// A pair against the north wall and a pair against the south. The second of each is the first's mirror image.
fn benches(document: &mut Document) -> usize {
    let mesh = document.mesh("Bench", &props::bench());
    let mut children = Vec::new();
    for (wall, turn, z) in [("North", 0.0, -8.75), ("South", std::f32::consts::PI, 8.75)] {
        let pair = [("Bench", 1), ("Bench.Mirrored", -1)].map(|(name, side)| {
            let translation = [0.9 * f64::from(side), 0.0, 0.0];
            let name = format!("{name}.{wall}");
            document.node(json!({"name": name, "mesh": mesh, "translation": translation, "scale": [side, 1, 1]}))
        });
        let half = circle(turn / 2.0);
        children.push(document.node(json!({
            "name": format!("Seats.{wall}"),
            "children": pair,
            "translation": [0, 0, z],
            "rotation": numbers(&[0.0, half.y, 0.0, half.x]),
        })));
    }
    document.group("Bench group", children)
}
