//! Writes lines of JSON that are safe to show on a terminal.

use std::io::{self, Write};

use serde::Serialize;

/// Also escapes DEL and the C1 controls, which JSON allows in a string but a terminal obeys.
struct EscapeControls;

impl serde_json::ser::Formatter for EscapeControls {
    fn write_string_fragment<W: Write + ?Sized>(&mut self, out: &mut W, fragment: &str) -> io::Result<()> {
        if fragment.bytes().all(|byte| byte < 0x7f) {
            return out.write_all(fragment.as_bytes());
        }
        fragment
            .chars()
            .try_for_each(|c| if c.is_control() { write!(out, "\\u{:04x}", c as u32) } else { write!(out, "{c}") })
    }
}

pub fn write_line(out: &mut impl Write, value: &impl Serialize) -> io::Result<()> {
    value.serialize(&mut serde_json::Serializer::with_formatter(&mut *out, EscapeControls))?;
    out.write_all(b"\n")
}
