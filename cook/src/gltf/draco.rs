//! Decompresses a primitive of `KHR_draco_mesh_compression`.

use draco_core::{DataType, DecodeLimits, DecoderBuffer, ErrorKind, Mesh, MeshDecoder, PointIndex};

use super::accessor::{Accessor, Component};
use super::fault::Fallible;
use super::json::Int;
use super::storage::AccessorType;

pub struct Decoded(Mesh);

impl Decoded {
    /// `declared` is the larger of the counts of vertices and triangles that the primitive's accessors give.
    pub fn new(stream: &[u8], declared: u64, max_bytes: u64) -> Fallible<Self> {
        // The limits were checked against the accessors, so the stream is held to them. It gets slack because
        // exporters often leave the counts from before the encoder merged or split vertices.
        let allowed = declared.saturating_mul(4).saturating_add(1024);
        let limits = DecodeLimits::default()
            .with_max_points(allowed)
            .with_max_faces(allowed)
            .with_max_decoded_bytes(allowed.saturating_mul(256).min(max_bytes));
        let mut mesh = Mesh::new();
        match MeshDecoder::new().decode(&mut DecoderBuffer::new(stream).with_limits(limits), &mut mesh) {
            Ok(()) => Ok(Self(mesh)),
            Err(error) if error.kind() == ErrorKind::LimitExceeded => {
                Err(format!("its Draco data is past the limit that its accessors' counts set: {error}"))
            }
            Err(error) => Err(format!("its Draco data is damaged: {error}")),
        }
    }

    pub fn triangles(&self) -> Vec<[u32; 3]> {
        self.0.faces().iter().map(|face| face.map(|point| point.0)).collect()
    }

    /// An attribute, with a value for each point.
    pub fn attribute(&self, Int(id): Int, types: &[AccessorType], normalized: bool) -> Fallible<Accessor<'_>> {
        let attribute = u32::try_from(id).ok().and_then(|id| self.0.attribute_by_unique_id(id));
        let attribute = attribute.ok_or_else(|| format!("the Draco data has no attribute {id}"))?;
        let width = usize::from(attribute.num_components());
        if types.iter().all(|kind| kind.1 != width) {
            return Err(format!("Draco attribute {id} has {width} components, where {} is needed", types[0].0));
        }
        let component = match attribute.data_type() {
            DataType::Int8 => Component::I8,
            DataType::Uint8 => Component::U8,
            DataType::Int16 => Component::I16,
            DataType::Uint16 => Component::U16,
            DataType::Int32 => Component::I32,
            DataType::Uint32 => Component::U32,
            DataType::Float32 => Component::F32,
            other => return Err(format!("Draco attribute {id} holds {other:?}, which glTF does not have")),
        };
        let (values, size) = (attribute.buffer().data(), width * component.size());
        let mut bytes = Vec::new();
        for point in 0..self.0.num_points() as u32 {
            let value = attribute.mapped_index(PointIndex(point)).0 as usize;
            let start = value.saturating_mul(attribute.byte_stride() as usize);
            let value = values.get(start..start.saturating_add(size));
            bytes.extend_from_slice(value.ok_or_else(|| format!("Draco attribute {id} lacks vertex {point}"))?);
        }
        Ok(Accessor::packed(bytes.into(), width, component, normalized))
    }
}
