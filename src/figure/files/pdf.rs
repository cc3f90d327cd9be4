//! A figure as one page of its own size, with its fonts embedded.

use super::page::Width;
use crate::error::{Context, Result};
use krilla::page::PageSettings;
use krilla_svg::{SurfaceExt, SvgSettings};
use resvg::usvg;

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
    document.finish().map_err(|cause| format!("{cause:?}")).context(|| "cannot make the PDF")
}
