//! Cooks a glTF file into a `.bvh` file.

use std::path::{Path, PathBuf};

use crate::gltf::import_with_files;
use crate::{
    Attribute, CellSize, Cooked, CookedCells, ImportOptions, Inputs, Options, Output, OutputKind, Result, Scene,
    cook_cells, cook_with_progress,
};

/// Imports, cooks and writes a level, on the current rayon pool. A failure leaves an earlier output as it was.
pub fn cook_file(
    input: impl AsRef<Path>,
    output: impl AsRef<Path>,
    import: &ImportOptions,
    options: &Options,
) -> Result<Cooked> {
    let (level, inputs) = Imported::read(input.as_ref(), import, options)?;
    inputs.check_output(output.as_ref())?;
    Output { path: output.as_ref(), kind: OutputKind::Level, force: false }.check()?;
    let cooked = level.cook(&|_| {})?;
    cooked.write(output)?;
    Ok(cooked)
}

/// A level that is read and not yet cooked: [`cook_file`] in steps, for a tool that shows progress or tracks files.
pub struct Imported<'a> {
    path: PathBuf,
    scene: Scene,
    options: &'a Options,
}

impl<'a> Imported<'a> {
    /// Reads what `options` need of a level.
    pub fn read(path: &Path, import: &ImportOptions, options: &'a Options) -> Result<(Self, Inputs)> {
        options.check()?;
        let surfaces = !options.attributes.is_empty() || options.targets.iter().any(|target| target == "gpu-bake");
        let base_colors = options.attributes.contains(&Attribute::BaseColor);
        let (scene, mut inputs) =
            import_with_files(path, &ImportOptions { surfaces, base_colors, ..import.clone() }, Some(options))?;
        inputs.read.extend(options.layout_files().map(Path::to_owned));
        Ok((Self { path: path.into(), scene, options }, inputs))
    }

    /// Cooks it, telling `progress` what fraction of the build is done.
    pub fn cook(self, progress: &(dyn Fn(f32) + Sync)) -> Result<Cooked> {
        cook_with_progress(&self.scene, self.options, progress).map_err(|error| error.in_file(&self.path))
    }

    /// As [`Imported::cook`], into [cells](cook_cells).
    pub fn cook_cells(self, size: CellSize, progress: &(dyn Fn(f32) + Sync)) -> Result<CookedCells> {
        cook_cells(&self.scene, self.options, size, progress).map_err(|error| error.in_file(&self.path))
    }
}
