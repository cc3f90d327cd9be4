//! The menu with which a user says what encoding a table has.

use crate::dataset::Encoding;
use crate::ui::command::Command;
use crate::ui::context::ViewContext;
use crate::ui::disk::DiskTask;
use egui::{ComboBox, Ui};
use std::path::Path;

/// Each label with the text that it is usual for.
const USUAL: [(&str, &str); 13] = [
    ("windows-1252", "Western European"),
    ("windows-1250", "Central European"),
    ("windows-1251", "Cyrillic"),
    ("windows-1253", "Greek"),
    ("windows-1254", "Turkish"),
    ("windows-1255", "Hebrew"),
    ("windows-1256", "Arabic"),
    ("gbk", "Simplified Chinese"),
    ("big5", "Traditional Chinese"),
    ("shift_jis", "Japanese"),
    ("euc-kr", "Korean"),
    ("macintosh", "Western European, from a Mac"),
    ("utf-16le", "Unicode without its mark"),
];

/// A choice opens `data` again.
pub fn menu(ui: &mut Ui, context: &ViewContext, data: &Path, current: Option<Encoding>) {
    let label = ui.label("Encoding");
    let menu = ComboBox::from_id_salt("encoding").selected_text(current.map_or("Choose…".into(), String::from));
    let menu = menu.height(f32::INFINITY).show_ui(ui, |ui| {
        for (encoding, usage) in USUAL.iter().filter_map(|(label, usage)| Some((label.parse().ok()?, usage))) {
            if ui.selectable_label(current == Some(encoding), format!("{usage} ({})", String::from(encoding))).clicked()
            {
                context.send(Command::Disk(DiskTask::OpenData(data.to_owned(), encoding)));
            }
        }
    });
    menu.response.labelled_by(label.id);
}
