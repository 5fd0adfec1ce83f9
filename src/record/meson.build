sources += files('compare.c', 'comparison.c', 'reader.c', 'record.c', 'records.c', 'utf8.c', 'writer.c')
