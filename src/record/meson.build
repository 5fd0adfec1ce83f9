sources += files(
    'change.c', 'compare.c', 'comparison.c', 'packed.c', 'reader.c', 'record.c', 'records.c', 'utf8.c', 'writer.c',
)
