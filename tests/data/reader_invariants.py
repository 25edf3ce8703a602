"""Invariants of the importer for arbitrary bytes, shared by the fuzzer and a seeded test."""

from contextlib import suppress
from dataclasses import replace

from rwcore.common.job import finish
from rwcore.data import DataError, Question, Roles, infer_roles, read_table, read_trials
from tests.data.support import check_import_invariants

SAMPLE_FILES = [
    "ppt,block,trial,choice,outcome\n1,a,1,A,1\n1,a,2,B,0\n1,b,1,A,0\n2,a,1,B,1\n2,a,2,NA,\n",
    "condition;left;right;key;reward\nx;A;B;left;0,5\nx;B;A;right;1\ny;B;C;left;0\n",
    "subject\tphase\tcues\trating\tus\n1\t1\tA\t5\t1\n1\t2\tAX\t7\t0\n1\t2\tX\t\t1\n1\t3\tB\t1\t0\n",
    "response,trial_type,trial_index,task,reward\nq,k,0,,\nf,k,1,go,1\nnull,k,2,iti,\nj,k,3,go,0\n",
]


def check_reader_invariants(content):
    """Assert that `content` is rejected or fully counted, and that no answered question recurs."""
    with suppress(DataError):
        tables = [finish(read_table("any.csv", content))]
        roles, answered = Roles(), set()
        finish(infer_roles(tables, roles))
        while True:
            try:
                import_result = finish(read_trials(tables, roles))
                break
            except Question as question:
                if not question.answers:
                    return
                options = question.answers[len(content) % len(question.answers)].options
                assert repr(options) not in answered, question
                answered.add(repr(options))
                roles = replace(roles, **options)
        try:
            check_import_invariants(tables, import_result)
        except DataError as error:
            raise AssertionError("Importing again with import_result.roles failed.") from error
