//! The messages of Godot's remote debugger, as far as a profile needs them.
//!
//! A packet is a length and then one value in Godot's binary serialisation: an array of the message's name, its thread
//! and its data. All numbers are little-endian.

use std::io::{self, Read};

/// The engine sends none longer.
const MAX_PACKET_BYTES: u32 = 8 << 20;

const INT: u32 = 2;
const FLOAT: u32 = 3;
const STRING: u32 = 4;
const STRING_NAME: u32 = 21;
const ARRAY: u32 = 28;
const WIDE: u32 = 1 << 16;
const WIDE_INT: u32 = INT | WIDE;
const WIDE_FLOAT: u32 = FLOAT | WIDE;

pub(super) fn read_packet(stream: &mut impl Read) -> io::Result<Vec<u8>> {
    let mut length = [0; 4];
    stream.read_exact(&mut length)?;
    let length = u32::from_le_bytes(length);
    if length > MAX_PACKET_BYTES {
        return Err(io::ErrorKind::InvalidData.into());
    }
    let mut packet = Vec::new();
    stream.take(length.into()).read_to_end(&mut packet)?;
    Ok(packet)
}

pub(super) struct Message<'a> {
    pub name: &'a str,
    pub data: Vec<Value<'a>>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Value<'a> {
    Number(f64),
    Text(&'a str),
}

impl<'a> Value<'a> {
    pub(super) fn as_number(self) -> Option<f64> {
        if let Self::Number(number) = self { Some(number) } else { None }
    }

    pub(super) fn as_text(self) -> Option<&'a str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }
}

impl<'a> Message<'a> {
    /// Nothing, if its data holds anything but numbers and texts.
    pub(super) fn decode(packet: &'a [u8]) -> Option<Self> {
        let mut cursor = Cursor(packet);
        cursor.array_length()?;
        let name = cursor.value()?.as_text()?;
        let _thread = cursor.value()?;
        let length = cursor.array_length()?;
        let data = (0..length).map(|_| cursor.value()).collect::<Option<_>>()?;
        Some(Self { name, data })
    }
}

/// The bytes that are left.
struct Cursor<'a>(&'a [u8]);

impl<'a> Cursor<'a> {
    fn bytes<const N: usize>(&mut self) -> Option<[u8; N]> {
        self.0.split_off(..N)?.try_into().ok()
    }

    fn word(&mut self) -> Option<u32> {
        self.bytes().map(u32::from_le_bytes)
    }

    fn array_length(&mut self) -> Option<u32> {
        if self.word()? == ARRAY { self.word() } else { None }
    }

    fn value(&mut self) -> Option<Value<'a>> {
        Some(match self.word()? {
            INT => Value::Number(i32::from_le_bytes(self.bytes()?).into()),
            WIDE_INT => Value::Number(i64::from_le_bytes(self.bytes()?) as f64),
            FLOAT => Value::Number(f32::from_le_bytes(self.bytes()?).into()),
            WIDE_FLOAT => Value::Number(f64::from_le_bytes(self.bytes()?)),
            STRING | STRING_NAME => Value::Text(self.text()?),
            _ => return None,
        })
    }

    fn text(&mut self) -> Option<&'a str> {
        let length = self.word()? as usize;
        let padded = self.0.split_off(..length.checked_next_multiple_of(4)?)?;
        str::from_utf8(&padded[..length]).ok()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_message_is_read_whole_or_not_at_all() {
        let words = [ARRAY, 3, STRING, 2, u32::from_le_bytes(*b"hi\0\0"), INT, 1, ARRAY, 2, FLOAT, 0.5f32.to_bits()];
        let packet = Vec::from_iter(words.into_iter().chain([WIDE_INT, 0, 1]).flat_map(u32::to_le_bytes));
        let message = Message::decode(&packet).unwrap();
        assert_eq!((message.name, message.data), ("hi", vec![Value::Number(0.5), Value::Number(4_294_967_296.0)]));
        assert!((0..packet.len()).all(|length| Message::decode(&packet[..length]).is_none()));
        assert!(read_packet(&mut &[0xff; 8][..]).is_err());
    }
}
