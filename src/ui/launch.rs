//! Opens the native window, or says why it cannot.

use super::app::{App, Startup};
use crate::engine::CacheLimits;
use crate::error::{Context, Result, catch_panic, fail};
use crate::service::Overrides;
use crate::system::config_folder;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

const ADVICE: &str = if cfg!(target_os = "linux") {
    "On Debian or Ubuntu, install libgl1, libegl1, libgl1-mesa-dri, libxkbcommon-x11-0, libxcursor1 and libxi6."
} else if cfg!(windows) {
    "Install your graphics card's driver; Remote Desktop and virtual machines often lack OpenGL."
} else {
    "Start it from the Mac's own desktop, not through ssh."
};

pub fn open_window(paths: Vec<PathBuf>, overrides: Overrides) -> Result<()> {
    let viewport =
        egui::ViewportBuilder::default().with_inner_size([1280.0, 800.0]).with_min_inner_size([800.0, 500.0]);
    #[allow(unused_mut)]
    let mut options = eframe::NativeOptions { viewport: viewport.with_drag_and_drop(true), ..Default::default() };
    // winit gets no file drops under Wayland, so prefer XWayland where it runs.
    #[cfg(target_os = "linux")]
    if crate::system::variable("DISPLAY").is_some() {
        use winit::platform::x11::EventLoopBuilderExtX11;
        options.event_loop_builder = Some(Box::new(|builder| _ = builder.with_x11()));
    }
    // A missing X library panics inside winit. Until the window is up, the message below replaces the panic's.
    let opened = Arc::new(AtomicBool::new(false));
    let report_panic = std::panic::take_hook();
    let is_open = opened.clone();
    std::panic::set_hook(Box::new(move |panic| {
        if is_open.load(Ordering::Relaxed) {
            report_panic(panic);
        }
    }));
    let startup = Startup { paths, overrides, config_folder: config_folder(), limits: CacheLimits::default() };
    let result = catch_panic(|| {
        let create = |context: &eframe::CreationContext| {
            opened.store(true, Ordering::Relaxed);
            Ok(Box::new(App::new(&context.egui_ctx, startup)) as _)
        };
        eframe::run_native("leakscope", options, Box::new(create)).context(|| "cannot open the window")
    });
    match result {
        Err(cause) if !opened.load(Ordering::Relaxed) => {
            fail!(
                "The window needs a desktop session with OpenGL. {ADVICE} Without a display, use `leakscope compare`, or \
                 open the window on another machine with --remote.\n({})",
                cause.to_string().rsplit(".rs:").next().unwrap_or_default()
            )
        }
        result => result,
    }
}
