//! The head of a binary scene or resource: its class, its uid and the files that it needs.

use std::{
    fs,
    io::{self, BufReader, Read},
    path::Path,
};

use ruzstd::decoding::StreamingDecoder;

use super::{Facts, Reference, ReferenceKind, uid::uid_text};
use crate::project::paths;

const HAS_UIDS: u32 = 2;
const HAS_SCRIPT_CLASS: u32 = 8;
const RESERVED_FIELDS: usize = 11;
const ZSTD: u32 = 2;
/// A head is a few kilobytes, whatever follows it.
const MAX_HEAD_BYTES: u64 = 16 << 20;

pub fn read(disk: &Path, path: &str) -> io::Result<Facts> {
    let mut file = Fields(BufReader::new(fs::File::open(disk)?));
    match &file.bytes()? {
        b"RSRC" => head(file.0, path),
        b"RSCC" => head(Blocks::new(file)?, path),
        _ => Err(io::Error::other("it is not one of Godot's binary resources")),
    }
}

fn head(content: impl Read, path: &str) -> io::Result<Facts> {
    let mut fields = Fields(content.take(MAX_HEAD_BYTES));
    let [big_endian, _real_is_double, _major, _minor, _format] = fields.numbers()?;
    if big_endian != 0 {
        return Err(io::Error::other("it is big-endian"));
    }
    let class = Some(fields.string()?);
    let [_, _, flags] = fields.numbers()?;
    let uid = fields.uid()?.filter(|_| flags & HAS_UIDS != 0);
    let script_class = (flags & HAS_SCRIPT_CLASS != 0).then(|| fields.string()).transpose()?;
    fields.numbers::<RESERVED_FIELDS>()?;
    let [names] = fields.numbers()?;
    (0..names).try_for_each(|_| fields.string().map(drop))?;
    let [count] = fields.numbers()?;
    let dependency = |_| {
        let (_class, written) = (fields.string()?, fields.string()?);
        let uid = if flags & HAS_UIDS != 0 { fields.uid()? } else { None };
        Ok(Reference::unwritable(ReferenceKind::ExtResource, paths::join(paths::folder_of(path), &written), uid))
    };
    let references = (0..count).map(dependency).collect::<io::Result<_>>()?;
    Ok(Facts { uid, class, script_class, references, ..Facts::default() })
}

struct Fields<R>(R);

impl<R: Read> Fields<R> {
    fn bytes<const N: usize>(&mut self) -> io::Result<[u8; N]> {
        let mut bytes = [0; N];
        self.0.read_exact(&mut bytes).map(|()| bytes)
    }

    fn numbers<const N: usize>(&mut self) -> io::Result<[u32; N]> {
        let mut numbers = [0; N];
        numbers.iter_mut().try_for_each(|number| self.bytes().map(|bytes| *number = u32::from_le_bytes(bytes)))?;
        Ok(numbers)
    }

    fn uid(&mut self) -> io::Result<Option<String>> {
        self.bytes().map(u64::from_le_bytes).map(uid_text)
    }

    fn string(&mut self) -> io::Result<String> {
        let [length] = self.numbers()?;
        Ok(io::read_to_string(self.0.by_ref().take(length.into()))?.trim_end_matches('\0').to_owned())
    }
}

/// A compressed file, unpacked a block at a time.
struct Blocks<R> {
    file: R,
    sizes: std::vec::IntoIter<u32>,
    block: io::Cursor<Vec<u8>>,
}

impl<R: Read> Blocks<R> {
    fn new(mut file: Fields<R>) -> io::Result<Self> {
        let [mode, block_size, total] = file.numbers()?;
        let full_blocks = total.checked_div(block_size).filter(|_| mode == ZSTD);
        let full_blocks = full_blocks.ok_or_else(|| io::Error::other("its compression is not Zstandard"))?;
        let sizes = (0..=full_blocks).map(|_| file.numbers().map(|[size]| size)).collect::<io::Result<Vec<_>>>()?;
        Ok(Self { file: file.0, sizes: sizes.into_iter(), block: io::Cursor::default() })
    }
}

impl<R: Read> Read for Blocks<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.block.position() == self.block.get_ref().len() as u64
            && let Some(size) = self.sizes.next()
        {
            let decoder = StreamingDecoder::new(self.file.by_ref().take(size.into())).map_err(io::Error::other)?;
            self.block = io::Cursor::default();
            decoder.take(MAX_HEAD_BYTES).read_to_end(self.block.get_mut())?;
        }
        self.block.read(buffer)
    }
}
