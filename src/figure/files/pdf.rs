//! A figure as one page of its own size, with its fonts embedded.

use super::page::Width;
use crate::error::{Context, Result};
use krilla::page::PageSettings;
use krilla_svg::{SurfaceExt, SvgSettings};
use resvg::usvg;
use std::ops::Range;

/// A PDF's second line is a comment of any four bytes over 127. Ours tell a figure from a paper without parsing either.
const MARK: &[u8] = b"\xEC\xE5\xE1\xEB";
const MARK_PLACE: Range<usize> = 10..14;

pub fn is_ours(start: &[u8]) -> bool {
    start.starts_with(b"%PDF-") && start.get(MARK_PLACE) == Some(MARK)
}

pub fn encode(tree: &usvg::Tree, width: Width) -> Result<Vec<u8>> {
    let across = 72.0 * width.inches();
    let size = krilla::geom::Size::from_wh(across, across * tree.size().height() / tree.size().width());
    let size = size.ok_or("it is empty").context(|| "cannot draw the figure")?;
    let mut document = krilla::Document::new();
    let mut page = document.start_page_with(PageSettings::new(size));
    let mut surface = page.surface();
    surface.draw_svg(tree, size, SvgSettings::default());
    surface.finish();
    page.finish();
    let mut file = document.finish().map_err(|cause| format!("{cause:?}")).context(|| "cannot make the PDF")?;
    file[MARK_PLACE].copy_from_slice(MARK);
    Ok(file)
}
