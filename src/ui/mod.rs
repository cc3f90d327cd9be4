pub struct App;
pub struct Startup;
pub fn open_window(
    _: Vec<std::path::PathBuf>,
    _: Option<String>,
    _: Option<crate::model::DeviceChoice>,
) -> crate::error::Result<()> {
    Ok(())
}
