//! Several files as one table, of which each rank reads a share.

use std::ops::Range;
use std::path::{Path, PathBuf};

use foldhash::HashSet;

use super::share::{Piece, Share, Sink};
use super::{Body, Expected, Hints, delimited, source};
use crate::cell::text::name_key;
use crate::error::{Cause, Error, Result};
use crate::job::{Job, Pace, Progress};
use crate::note::{Note, listed, quoted};
use crate::options::Header;
use crate::table::{Format, Heading, Sheet, Slot, Spot, Type, find};

/// Files of which only the first one's heading has been read.
pub(crate) struct Unread {
    pub job: Job,
    pub paths: Vec<PathBuf>,
    /// `None` for a pipe.
    sizes: Vec<Option<u64>>,
    pub heading: Heading,
    hints: Hints,
    /// The number of the first file that is not empty, and its rows.
    first: usize,
    body: Option<Body>,
    /// The only columns that will be used, if that is known.
    needed: Option<Vec<String>>,
}

impl Unread {
    pub fn open(job: Job, paths: Vec<PathBuf>, hints: Hints) -> Result<Self> {
        job.clone().together(|_| {
            let size = |path: &PathBuf| {
                Error::within(path, || match source::size(path)? {
                    None if job.ranks.count() > 1 && !path.is_dir() => {
                        Err(Cause::Contradiction("several ranks cannot share a pipe; give a file")
                            .into())
                    }
                    size => Ok(size),
                })
            };
            let sizes = paths.iter().map(size).collect::<Result<_>>()?;
            for (first, path) in paths.iter().enumerate() {
                if let Some((heading, body)) = Error::within(path, || Body::open(path, &hints))? {
                    job.store.budget.check(heading.names.len()).map_err(|e| e.in_file(path))?;
                    let (body, needed) = (Some(body), None);
                    return Ok(Self { job, paths, sizes, heading, hints, first, body, needed });
                }
            }
            let none = || Cause::Contradiction("no file is given").into();
            Err(paths.first().map_or_else(none, |path| Error::from(Cause::NoRows).in_file(path)))
        })
    }

    /// The file that errors name unless they concern another.
    pub fn path(&self) -> &Path {
        &self.paths[self.first]
    }

    /// Says that only these columns will be used, so that the others may leave the heading.
    pub fn narrow(&mut self, needed: Vec<String>) {
        self.body.iter_mut().for_each(|body| body.narrow(&mut self.heading, &needed));
        self.needed = Some(needed);
    }

    /// Parses this rank's rows, with these expectations of the heading's columns.
    pub fn read(mut self, expected: &[Expected]) -> Result<Sheet> {
        if !self.hints.dialect.missing_numbers().is_empty() {
            self.heading.style.format.require_table()?;
        }
        let job = self.job.clone();
        let (mut slots, pieces) = job.together(|pace| self.read_shares(expected, pace))?;
        let by_rank = job.gather(pieces);
        let earlier = by_rank[..job.ranks.rank()].iter().map(Vec::len).sum();
        let mut pieces = Vec::from_iter(by_rank.into_iter().flatten());
        // Only now is it known on which line and row of its file each piece starts.
        let (mut lines, mut rows, mut zero) = (0, 0, None);
        for at in 0..pieces.len() {
            if at > 0 && pieces[at - 1].file != pieces[at].file {
                (lines, rows) = (0, 0);
            }
            let piece = &mut pieces[at];
            let own = at.checked_sub(earlier).and_then(|own| slots.get_mut(own));
            own.into_iter().flatten().for_each(|slot| slot.origin.0 += lines as u64);
            if let Some(remark) = &mut piece.remark {
                (remark.line, remark.rows_before) =
                    (lines + remark.line, rows + remark.rows_before);
            }
            zero = zero.or(piece.zero.map(|line| Spot::new(piece.file, lines + line)));
            (lines, rows) = (lines + piece.lines, rows + piece.rows);
        }
        self.merge_styles(&pieces, expected)?;
        let Self { job, paths, mut heading, .. } = self;
        heading.notes.clear();
        let slots = slots.into_iter().flatten().collect();
        let mut sheet = Sheet { zero, ..Sheet::new(job, paths, heading, slots) };
        if sheet.style.format == Format::Delimited {
            delimited::finish(&mut sheet, &mut pieces, expected)?;
        }
        for Piece { file, notes, .. } in pieces {
            let file = sheet.paths[file].display().to_string();
            sheet.notes.extend(notes.into_iter().map(|note| match sheet.paths.len() {
                1 => note,
                _ => Note::InFile { file: file.clone(), note: note.into() },
            }));
        }
        if sheet.rows == 0 { Err(Cause::NoRows.into()) } else { Ok(sheet) }
    }

    /// This rank's bytes of each file, if the files were laid end to end and cut into equal lengths.
    fn shares(&self) -> Vec<(Range<u64>, u64)> {
        let sizes = self.sizes.iter().map(|size| size.filter(|&size| size > 0).unwrap_or(1));
        let (total, ranks) = (u128::from(sizes.clone().sum::<u64>()), &self.job.ranks);
        let cut = |rank: usize| (total * rank as u128 / ranks.count() as u128) as u64;
        let (mine, mut start) = (cut(ranks.rank())..cut(ranks.rank() + 1), 0);
        Vec::from_iter(sizes.map(|size| {
            let within = |byte: u64| byte.saturating_sub(start).min(size);
            let bytes = within(mine.start)..within(mine.end);
            start += size;
            (bytes, size)
        }))
    }

    fn read_shares(
        &mut self,
        expected: &[Expected],
        pace: &mut Pace,
    ) -> Result<(Vec<Vec<Slot>>, Vec<Piece>)> {
        let total_bytes = self.sizes.iter().copied().sum();
        pace.progress = Some(Progress { total_bytes, ..Progress::default() });
        let (mut read, mut first) = ((Vec::new(), Vec::new()), self.body.take());
        let missing = &self.hints.dialect.missing_numbers();
        for (file, (bytes, size)) in self.shares().into_iter().enumerate().skip(self.first) {
            let first = first.take();
            if bytes.is_empty() {
                continue;
            }
            Error::within(&self.paths[file], || {
                let (heading, body) = match first {
                    Some(body) => (self.heading.clone(), body),
                    None if let Some(opened) = self.open_later(file)? => opened,
                    None => return Ok(()),
                };
                let order = self.order(&heading)?;
                let (mut own, style) = (expected.to_vec(), heading.style);
                order.iter().zip(expected).for_each(|(&at, it)| own[at] = it.clone());
                let piece = Piece {
                    file,
                    notes: if bytes.start == 0 { heading.notes } else { Vec::new() },
                    types: order.iter().filter_map(|&at| style.types.get(at).copied()).collect(),
                    decimal: style.decimal,
                    plain_decimal: style.plain_decimal,
                    first_column: order.iter().position(|&at| at == 0).unwrap_or(0),
                    ..Piece::default()
                };
                let order = Some(order).filter(|order| !order.is_sorted());
                let share = &Share { job: &self.job, file, bytes, size, order, missing };
                let mut sink = Sink { share, pace, slots: Vec::new(), piece, reported: 0 };
                body.read(&own, self.hints.keeps_gaps, &mut sink)?;
                sink.report(0, share.bytes.end - share.bytes.start);
                read.extend([(sink.slots, sink.piece)]);
                Ok(())
            })?;
        }
        Ok(read)
    }

    /// Opens a file that is expected to be like the first.
    fn open_later(&self, file: usize) -> Result<Option<(Heading, Body)>> {
        let (mut hints, style) = (self.hints.clone(), &self.heading.style);
        hints.libsvm = style.format == Format::Libsvm;
        hints.dialect.header.get_or_insert(if style.has_header {
            Header::Present
        } else {
            Header::Absent
        });
        let mut opened = Body::open(&self.paths[file], &hints)?;
        if let (Some((heading, body)), Some(needed)) = (&mut opened, &self.needed) {
            body.narrow(heading, needed);
        }
        Ok(opened)
    }

    /// A file's column for each of the first file's.
    fn order(&self, other: &Heading) -> Result<Vec<usize>> {
        let (ours, theirs) = (&self.heading.names, &other.names);
        let only_in = |these: &[String], those: &[String]| {
            let keys: HashSet<_> = those.iter().map(|name| name_key(name)).collect();
            Vec::from_iter(these.iter().filter(|name| !keys.contains(&name_key(name))).cloned())
        };
        let difference = if other.style.format != self.heading.style.format {
            format!("the file is {}", other.style.format.name())
        } else if theirs == ours {
            return Ok((0..ours.len()).collect());
        } else if !other.style.has_header {
            format!("the file has {} columns", theirs.len())
        } else if let lacking @ [_, ..] = &only_in(ours, theirs)[..] {
            format!("the file has no column {}", listed(lacking))
        } else {
            let order = find(theirs, ours)?;
            let used: HashSet<_> = order.iter().collect();
            let more = (0..theirs.len()).filter(|at| !used.contains(at));
            match &Vec::from_iter(more.map(|at| theirs[at].clone()))[..] {
                [] => return Ok(order),
                more => format!("the file also has {}", listed(more)),
            }
        };
        Err(Cause::Unlike { first: self.path().into(), difference }.into())
    }

    /// What the first file leaves open, the next may show.
    fn merge_styles(&mut self, pieces: &[Piece], expected: &[Expected]) -> Result<()> {
        let Heading { names, style, .. } = &mut self.heading;
        let mut sources = vec![self.first; style.types.len()];
        for piece in pieces {
            style.decimal = style.decimal.or(piece.decimal);
            style.plain_decimal = style.plain_decimal.or(piece.plain_decimal);
            for (at, (ours, &theirs)) in style.types.iter_mut().zip(&piece.types).enumerate() {
                if *ours == Type::Open {
                    (*ours, sources[at]) = (theirs, piece.file);
                } else if ![*ours, Type::Open].contains(&theirs) {
                    let difference = format!("{} holds {}", quoted(&names[at]), theirs.name());
                    let first = self.paths[sources[at]].as_path().into();
                    let error = Error::from(Cause::Unlike { first, difference });
                    return Err(error.in_file(&self.paths[piece.file]));
                }
            }
        }
        let parsed =
            style.types.iter_mut().zip(expected).filter(|it| it.1.parsed && *it.0 == Type::Text);
        parsed.for_each(|(declared, _)| *declared = Type::Open);
        Ok(())
    }
}
