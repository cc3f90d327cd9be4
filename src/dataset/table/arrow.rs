//! Arrow's streams, which `save_to_disk` writes, and its files.

use super::cell::Cell;
use super::class_labels::{ClassLabels, METADATA_KEY};
use super::record::{Record, Records};
use crate::error::{Error, Result, blame_panic};
use arrow_array::cast::AsArray;
use arrow_array::types::{Float32Type, Float64Type};
use arrow_array::{Array, RecordBatch, RecordBatchReader, downcast_dictionary_array, downcast_integer_array};
use arrow_schema::{ArrowError, DataType};
use std::fs::File;
use std::path::Path;

fn cell(array: &dyn Array, row: usize) -> Cell {
    let list = |items: &dyn Array| Cell::List((0..items.len()).map(|item| cell(items, item)).collect());
    match array.data_type() {
        DataType::Null => Cell::Empty,
        _ if array.is_null(row) => Cell::Empty,
        DataType::Boolean => Cell::Text(array.as_boolean().value(row).to_string()),
        DataType::Float32 => Cell::of_float(array.as_primitive::<Float32Type>().value(row)),
        DataType::Float64 => Cell::of_float(array.as_primitive::<Float64Type>().value(row)),
        DataType::Utf8 => Cell::of_text(array.as_string::<i32>().value(row)),
        DataType::LargeUtf8 => Cell::of_text(array.as_string::<i64>().value(row)),
        DataType::Utf8View => Cell::of_text(array.as_string_view().value(row)),
        DataType::Binary => Cell::Bytes(array.as_binary::<i32>().value(row).into()),
        DataType::LargeBinary => Cell::Bytes(array.as_binary::<i64>().value(row).into()),
        DataType::BinaryView => Cell::Bytes(array.as_binary_view().value(row).into()),
        DataType::List(_) => list(&array.as_list::<i32>().value(row)),
        DataType::LargeList(_) => list(&array.as_list::<i64>().value(row)),
        DataType::FixedSizeList(..) => list(&array.as_fixed_size_list().value(row)),
        DataType::Struct(fields) => {
            let columns = fields.iter().zip(array.as_struct().columns());
            Cell::Struct(columns.map(|(field, column)| (field.name().clone(), cell(column, row))).collect())
        }
        DataType::Dictionary(..) => downcast_dictionary_array!(
            array => array.key(row).map_or(Cell::Empty, |key| cell(array.values(), key)),
            _ => Cell::Other
        ),
        _ => downcast_integer_array!(array => Cell::Text(array.value(row).to_string()), _ => Cell::Other),
    }
}

pub fn read<R: RecordBatchReader + Send + 'static>(
    path: &Path,
    open: fn(File) -> Result<R, ArrowError>,
) -> Result<Records> {
    let name = path.display().to_string();
    let damaged = move |cause: String| Error::Failed(format!("{name} is damaged or cut off; save it again: {cause}"));
    let opened =
        || File::open(path).map_err(ArrowError::from).and_then(open).map_err(|cause| damaged(cause.to_string()));
    let mut reader = blame_panic(&damaged, opened)?;
    let schema = reader.schema();
    let labels = ClassLabels::new(schema.metadata.get(METADATA_KEY).map(String::as_str));
    let mut batch = RecordBatch::new_empty(schema.clone());
    let mut row = 0;
    Ok(Box::new((1usize..).map_while(move |number| {
        let next = || {
            while row == batch.num_rows() {
                let Some(next) = reader.next() else { return Ok(None) };
                batch = next.map_err(|cause| damaged(cause.to_string()))?;
                row = 0;
            }
            let columns = schema.fields().iter().zip(batch.columns());
            let cells = columns.map(|(field, column)| labels.named(field.name(), cell(column, row))).collect();
            row += 1;
            Ok(Some(Record::new(cells, format!("row {number}"))))
        };
        blame_panic(&damaged, next).transpose()
    })))
}
