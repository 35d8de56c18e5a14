//! What `inspect` and `bench` measure.

use bvhcook::Scene;
use bvhcook_loader::{Level, OpenOptions, Ray};
use bvhcook_tests::folder::Folder;
use glam::DMat4;

use crate::levels::*;

#[test]
fn a_tree_of_two_leaves_has_the_figures_worked_out_by_hand() {
    let corner = |x: f32| [[x, 0.0, 0.0], [x + 1.0, 0.0, 0.0], [x, 1.0, 0.0]];
    let nodes = vec![node("Small", 0, DMat4::IDENTITY), node(AWKWARD, 1, DMat4::IDENTITY)];
    let meshes = vec![mesh([corner(0.0)]), mesh([[[7.0, 0.0, 0.0], [10.0, 0.0, 0.0], [7.0, 1.0, 0.0]]])];
    let options = bvhcook::Options { max_leaf: 1, ..Default::default() };
    let folder = Folder::new();
    folder.write("two.bvh", cook_with(&Scene { nodes, meshes, ..Scene::default() }, "gpu", options));
    let facts = folder.json("inspect two.bvh", 0);
    let tree = &facts["targets"]["gpu"]["tree"];
    assert_eq!(["nodes", "leaves", "depth", "leaf_triangles"].map(|key| tree[key].as_u64().unwrap()), [1, 2, 2, 2]);
    // The root has an area of 10, and the leaves of 1 and 3.
    assert!((tree["sah_cost"].as_f64().unwrap() - 1.4).abs() < 1e-9);
    let costliest = &facts["costliest_nodes"][0];
    assert!(costliest["node"] == AWKWARD && (costliest["share"].as_f64().unwrap() - 0.8 / 1.4).abs() < 1e-9);
    assert!(
        folder
            .run("inspect two.bvh --top 1", 0)
            .stdout
            .ends_with(&format!("57.1%              1  node 1 {AWKWARD:?}\n"))
    );
}

#[test]
fn a_counted_ray_finds_the_same_hit_and_stops_at_its_limit() {
    let bytes = cook(&yard(32), "gpu,q16,soa");
    for target in ["gpu", "q16", "soa"] {
        let level = OpenOptions::new().target(target).borrow(&bytes).unwrap();
        let grazing = Ray::new([-1.0, 1.0, 9.3], [1.0, -0.02, 0.3]);
        let cost = level.ray_cost(grazing, u32::MAX);
        assert!(cost.finished && cost.hit.is_some() && cost.hit == level.raycast(grazing) && cost.steps > 3);
        assert_eq!(level.ray_cost(grazing, cost.steps), cost);
        assert!(!level.ray_cost(grazing, cost.steps - 1).finished);
        assert_eq!(
            level.ray_cost(Ray::new([0.0, 99.0, 0.0], [0.0, 1.0, 0.0]), 9).steps,
            2,
            "the yard's root, and the top node"
        );
    }
}

#[test]
fn bench_marks_the_fastest_and_the_smallest_for_each_kind_of_ray() {
    let (folder, bytes) = (Folder::new(), cook(&yard(32), "gpu,q16,soa"));
    let report = folder.write("yard.bvh", &bytes).json("bench yard.bvh --rays 2048 --seconds 0", 0);
    let targets = report["targets"].as_array().unwrap();
    assert_eq!(Vec::from_iter(targets.iter().map(|it| it["target"].as_str().unwrap())), ["gpu", "q16", "soa"]);
    assert_eq!(targets[1]["bytes"], Level::from_bytes(&bytes).unwrap().container().target_bytes("q16"));
    for kind in ["primary", "diffuse"] {
        let fastest = targets.iter().max_by_key(|it| it[kind]["rays_per_second"].as_f64().unwrap() as u64).unwrap();
        let smallest = targets.iter().min_by_key(|it| it["bytes"].as_u64()).unwrap();
        assert!(fastest[kind]["pareto"] == true && smallest[kind]["pareto"] == true, "{report}");
    }
    assert!(folder.run("bench yard.bvh --rays 128 --seconds 0", 0).stdout.contains("Pareto"));
    assert!(
        folder
            .write("empty.bvh", cook(&Scene::default(), "soa"))
            .run("bench empty.bvh", 1)
            .stderr
            .contains("no triangles")
    );
}
