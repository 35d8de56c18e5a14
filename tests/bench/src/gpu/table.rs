//! Prints the shaders' figures, as a table or as lines of JSON.

use serde::Serialize;

/// One target on one workload. Speeds are in millions of rays a second.
#[derive(Clone, Default, Serialize)]
pub struct Row {
    pub scene: String,
    pub workload: String,
    /// Through `Tracer`.
    pub ours: f64,
    /// Through `bvh_raycast` or `bvh_occluded`, a thread for each ray.
    pub included: f64,
    /// The baseline's quickest form.
    pub peer: f64,
    /// The quickest with a thread for each ray and the nearest child first.
    pub peer_plain: f64,
    /// What a mean ray tests.
    pub nodes: f64,
    pub triangles: f64,
    pub peer_nodes: f64,
    pub peer_triangles: f64,
    pub instanced: bool,
}

pub struct Table {
    json: bool,
    adapter: String,
    software: bool,
    rows: Vec<Row>,
}

impl Table {
    pub fn start(json: bool, adapter: String, software: bool) -> Self {
        if !json {
            let [speeds, ratios] =
                ["M/s: batch included    plain  quickest", "batch/plain included/plain batch/quickest"];
            println!("{:<22} {:<22} {speeds} | {ratios} | boxes, triangles: ours baseline's", "scene", "workload");
        }
        Self { json, adapter, software, rows: Vec::new() }
    }

    pub fn add(&mut self, row: Row) {
        if self.json {
            let mut line = serde_json::json!(row);
            (line["ratio"], line["unit"]) = ((row.ours / row.peer).into(), "M/s".into());
            (line["adapter"], line["software"]) = (self.adapter.clone().into(), self.software.into());
            line["peer_name"] = "ordered traversal".into();
            println!("{line}");
        } else {
            row.print();
        }
        self.rows.push(row);
    }

    /// Ends a table with each workload's geometric means, instanced scenes aside.
    pub fn finish(mut self) {
        self.rows.retain(|row| !row.instanced && !self.json);
        for first in self.rows.iter().take_while(|row| row.scene == self.rows[0].scene) {
            let rows = Vec::from_iter(self.rows.iter().filter(|row| row.workload == first.workload));
            let mean = |figure: fn(&Row) -> f64| {
                (rows.iter().map(|row| figure(row).ln()).sum::<f64>() / rows.len() as f64).exp()
            };
            let means = Row {
                scene: format!("geometric mean of {}", rows.len()),
                ours: mean(|row| row.ours),
                included: mean(|row| row.included),
                peer: mean(|row| row.peer),
                peer_plain: mean(|row| row.peer_plain),
                nodes: mean(|row| row.nodes),
                triangles: mean(|row| row.triangles),
                peer_nodes: mean(|row| row.peer_nodes),
                peer_triangles: mean(|row| row.peer_triangles),
                ..first.clone()
            };
            means.print();
        }
    }
}

impl Row {
    fn print(&self) {
        let Self { scene, workload, ours, included, peer, peer_plain, nodes, triangles, .. } = self;
        let speeds = format!("{ours:>10.1} {included:>8.1} {peer_plain:>8.1} {peer:>9.1}");
        let ratios = format!("{:>11.2} {:>14.2} {:>14.2}", ours / peer_plain, included / peer_plain, ours / peer);
        let visits = format!("{nodes:>6.1} {triangles:>5.1} {:>6.1} {:>5.1}", self.peer_nodes, self.peer_triangles);
        println!("{scene:<22} {workload:<22} {speeds} | {ratios} | {visits}");
    }
}
