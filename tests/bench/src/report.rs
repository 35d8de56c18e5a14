//! Prints the figures, as a table or as lines of JSON.

use serde::Serialize;

use crate::geometry::Geometry;
use crate::race::Figures;

#[derive(Serialize)]
struct Row {
    scene: String,
    workload: &'static str,
    ours: f64,
    peer: Option<f64>,
    peer_name: Option<String>,
    unit: &'static str,
    ratio: Option<f64>,
    instanced: bool,
}

impl Row {
    fn print(&self) {
        let number = |value: Option<f64>| value.map_or("-".into(), |value| format!("{value:.3}"));
        let figures = [Some(self.ours), self.peer, self.ratio].map(number);
        let [ours, peer, ratio] = figures.each_ref().map(String::as_str);
        print_columns([
            &self.scene,
            self.workload,
            ours,
            peer,
            self.unit,
            ratio,
            self.peer_name.as_deref().unwrap_or(""),
        ]);
    }
}

fn print_columns([scene, workload, ours, peer, unit, ratio, peer_name]: [&str; 7]) {
    let line = format!("{scene:<22} {workload:<23} {ours:>9} {peer:>9} {unit:<6} {ratio:>8}  {peer_name}");
    println!("{}", line.trim_end());
}

/// Prints each row as it is measured.
pub struct Report {
    json: bool,
    rows: Vec<Row>,
}

impl Report {
    pub fn start(json: bool) -> Self {
        if !json {
            print_columns(["scene", "workload", "ours", "peer", "unit", "ratio", "peer's configuration"]);
        }
        Self { json, rows: Vec::new() }
    }

    pub fn add(&mut self, geometry: &Geometry, workload: &'static str, figures: Figures) {
        let ratio = figures.ratio();
        let (peer_name, peer) = figures.peer.unzip();
        let (scene, instanced) = (geometry.name.clone(), geometry.instanced.is_some());
        let row = Row { scene, workload, ours: figures.ours, peer, peer_name, unit: figures.unit, ratio, instanced };
        if self.json {
            println!("{}", serde_json::to_string(&row).expect("a row is plain data"));
        } else {
            row.print();
        }
        self.rows.push(row);
    }

    /// Ends a table with each workload's geometric means, instanced scenes aside.
    pub fn finish(mut self) {
        self.rows.retain(|row| !row.instanced);
        if self.json || self.rows.iter().all(|row| row.scene == self.rows[0].scene) {
            return;
        }
        println!();
        for workload in crate::workloads::WORKLOADS {
            let rows: Vec<_> = self.rows.iter().filter(|row| row.workload == workload.name).collect();
            let Some(first) = rows.first() else { continue };
            let mean = |figure: fn(&Row) -> Option<f64>| {
                let logs: Option<f64> = rows.iter().map(|row| figure(row).map(f64::ln)).sum();
                logs.map(|sum| (sum / rows.len() as f64).exp())
            };
            let means = Row {
                scene: format!("geometric mean of {}", rows.len()),
                ours: mean(|row| Some(row.ours)).unwrap_or(f64::NAN),
                peer: mean(|row| row.peer),
                ratio: mean(|row| row.ratio),
                peer_name: None,
                ..**first
            };
            means.print();
        }
    }
}
