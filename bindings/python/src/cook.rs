//! Cooks a file or an array of triangles, under the command's own settings.

use std::io::Write;
use std::path::PathBuf;

use bvhcook::command::Settings;
use bvhcook::{CellSize, CookedCells, Error, ImportOptions, Imported, Inputs, Output, OutputKind, Result, Scene};
use memmap2::MmapMut;
use pyo3::prelude::*;

use crate::arrays::Rows;
use crate::errors::Raise;
use crate::level::{Level, open_options};
use crate::threads::on_pool;

#[derive(FromPyObject)]
pub struct Job {
    /// An object with the keys of a config file.
    json: String,
    config: Option<PathBuf>,
    output: Option<PathBuf>,
    force: bool,
    /// In place of any that the config file has.
    cells: Option<f64>,
}

/// A cook's warnings, and its level if it was not written.
type Cooked = (Vec<String>, Option<Level>);

enum Product {
    Level(bvhcook::Cooked),
    Cells(CookedCells),
}

#[pyfunction]
pub fn cook_file(py: Python, input: PathBuf, job: Job) -> PyResult<Cooked> {
    job.run(py, |settings| {
        let (cells, (import, options)) = (settings.cells, settings.into_options());
        let (level, inputs) = Imported::read(&input, &import, &options)?;
        job.finish(inputs, cells.is_some(), || match cells {
            Some(size) => level.cook_cells(size, &|_| {}).map(Product::Cells),
            None => level.cook(&|_| {}).map(Product::Level),
        })
    })
}

#[pyfunction]
pub fn cook_triangles(py: Python, vertices: Rows, faces: Rows, job: Job) -> PyResult<Cooked> {
    job.run(py, |settings| {
        let (cells, (import, options)) = (settings.cells, settings.into_options());
        if import != ImportOptions::default() {
            return Err(Error::Usage(
                "the options that choose or limit a glTF's geometry do not apply to arrays".into(),
            ));
        }
        // A mesh's positions are `f32` and its node's place is `f64`, so doubles that are far out are split between them.
        let first = (options.origin.is_some() && vertices.len() > 0).then(|| vertices.doubles(0)).flatten();
        let position = |row| match first.zip(vertices.doubles(row)) {
            Some((first, vertex)) => [0, 1, 2].map(|axis| (vertex[axis] - first[axis]) as f32),
            None => vertices.floats(row),
        };
        let triangles = (0..faces.len()).map(|row| faces.words(row)).collect();
        let mut scene = Scene::from_triangles((0..vertices.len()).map(position).collect(), triangles);
        scene.nodes[0].transform[12..15].copy_from_slice(&first.unwrap_or_default());
        job.finish(Inputs::default(), cells.is_some(), || match cells {
            Some(size) => bvhcook::cook_cells(&scene, &options, size, &|_| {}).map(Product::Cells),
            None => bvhcook::cook(&scene, &options).map(Product::Level),
        })
    })
}

impl Job {
    fn settings(&self) -> Result<Settings> {
        let given: Settings = serde_path_to_error::deserialize(&mut serde_json::Deserializer::from_str(&self.json))
            .map_err(|error| {
                let (option, cause) = (error.path().to_string().replace('-', "_"), error.inner().to_string());
                Error::Usage(format!("option {option}: {}", cause.rsplit_once(" at line ").map_or(&*cause, |it| it.0)))
            })?;
        let mut settings = given.over(self.config.as_deref().map(Settings::read).transpose()?.unwrap_or_default());
        if settings.cells.is_some() && self.cells.is_none() {
            return Err(Error::Usage("the config file has `cells`: cook a world with `cook_cells`".into()));
        }
        settings.cells = self.cells.map(CellSize::try_from).transpose().map_err(|rule| Error::Usage(rule.into()))?;
        Ok(settings)
    }

    fn run(&self, py: Python, cook: impl FnOnce(Settings) -> Result<Product> + Send) -> PyResult<Cooked> {
        let settings = self.settings().map_err(Raise::raise)?;
        Ok(match on_pool(py, settings.threads, || cook(settings))?.map_err(Raise::raise)? {
            Product::Cells(cells) => (cells.notes().warnings.clone(), None),
            Product::Level(cooked) => {
                let level = self.output.is_none().then(|| py.detach(|| in_memory(&cooked))).transpose()?;
                (cooked.notes().warnings.clone(), level)
            }
        })
    }

    /// Checks the output before the work, and writes it afterwards.
    fn finish(&self, mut inputs: Inputs, has_cells: bool, cook: impl FnOnce() -> Result<Product>) -> Result<Product> {
        let (path, kind) = match (&self.output, has_cells) {
            (Some(path), true) => (path, OutputKind::CellList),
            (Some(path), false) => (path, OutputKind::Level),
            (None, true) => {
                return Err(Error::Usage("a world of cells needs an output, such as \"world.json\"".into()));
            }
            (None, false) => return cook(),
        };
        let output = Output { path, kind, force: self.force };
        if output.is_stream() {
            return Err(Error::Usage(format!("the output {path:?} is not a file")));
        }
        inputs.read.extend(self.config.clone());
        inputs.check_output(path).and_then(|()| output.check())?;
        let product = cook()?;
        match &product {
            Product::Level(level) => output.write(level.parts())?,
            Product::Cells(cells) => _ = cells.write_to(output, &inputs)?,
        }
        Ok(product)
    }
}

fn in_memory(cooked: &bvhcook::Cooked) -> PyResult<Level> {
    let mut bytes = MmapMut::map_anon(cooked.parts().map(<[u8]>::len).sum())?;
    let mut rest = &mut bytes[..];
    cooked.parts().try_for_each(|part| rest.write_all(part))?;
    open_options(None, true).own(bytes).map(Level).map_err(Raise::raise)
}
