//! Runs a function on several lanes at once, without allocating.

use crate::MAX_OPERATIONS;
use crate::ir::{Code, Function, Input, apply};

/// Why a function stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop<'a> {
    /// It read past the end of the words.
    PastTheEnd,
    /// It was to store a value in too few bits.
    Overflow {
        /// The field's name.
        field: &'a str,
        /// Its size.
        bits: u32,
        /// What did not fit.
        value: u32,
    },
}

impl Function {
    /// Runs on `N` lanes over a piece's `words`, and hands `output` each result with its number. Floats are bits.
    pub fn run<const N: usize>(
        &self,
        words: &[u32],
        input: impl Fn(Input) -> [u32; N],
        mut output: impl FnMut(usize, [u32; N]),
    ) -> Result<(), Stop<'_>> {
        // Zeroing the largest set of registers would take longer than a small function does.
        let registers: &mut [[u32; N]] = match self.operations.len() {
            ..=96 => &mut [[0; N]; 96],
            _ => &mut [[0; N]; MAX_OPERATIONS],
        };
        for (index, operation) in self.operations.iter().enumerate() {
            let (earlier, later) = registers.split_at_mut(index);
            let (out, operand) = (&mut later[0], |at: usize| &earlier[operation.operands[at]]);
            match operation.code {
                Code::Constant(bits) => *out = [bits; N],
                Code::Input(which) => *out = input(which),
                Code::Select => {
                    let [condition, yes, no] = [0, 1, 2].map(operand);
                    *out = std::array::from_fn(|lane| if condition[lane] != 0 { yes[lane] } else { no[lane] });
                }
                Code::Row(size) => {
                    for (lane, out) in out.iter_mut().enumerate() {
                        let start = u64::from(operand(0)[lane]) + u64::from(operand(1)[lane]) * u64::from(size);
                        *out = u32::try_from(start).map_err(|_| Stop::PastTheEnd)?;
                    }
                }
                Code::Word => {
                    for (lane, out) in out.iter_mut().enumerate() {
                        let address = operand(0)[lane].saturating_add(operand(1)[lane]);
                        *out = *words.get(address as usize).ok_or(Stop::PastTheEnd)?;
                    }
                }
                Code::Fit(bits, _) => match operand(0).iter().find(|&value| value >> bits != 0) {
                    None => *out = *operand(0),
                    Some(&value) => {
                        return Err(Stop::Overflow {
                            field: operation.name.as_deref().unwrap_or_default(),
                            bits,
                            value,
                        });
                    }
                },
                code => apply(code, out, operand(0), operand(operation.operands.len() - 1)),
            }
        }
        self.outputs.iter().enumerate().for_each(|(number, &value)| output(number, registers[value]));
        Ok(())
    }
}
