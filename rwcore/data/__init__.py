"""Data import: parse CSV files, workbooks and data frames into trials that a model can fit."""

from rwcore.data.dataset import ChoiceDataset, Dataset, ResponseDataset
from rwcore.data.errors import Answer, DataError, Question
from rwcore.data.import_result import ImportResult
from rwcore.data.options.roles import Roles
from rwcore.data.pipeline import infer_roles, read_trials
from rwcore.data.raw_table import RawTable
from rwcore.data.readers.dataframe_reader import table_from
from rwcore.data.readers.dispatch import is_workbook, read_table
from rwcore.data.readers.file_names import is_data_file, select_data_files

__all__ = [
    "Answer",
    "ChoiceDataset",
    "DataError",
    "Dataset",
    "ImportResult",
    "Question",
    "RawTable",
    "ResponseDataset",
    "Roles",
    "infer_roles",
    "is_data_file",
    "is_workbook",
    "read_table",
    "read_trials",
    "select_data_files",
    "table_from",
]
