sources += files('error.c', 'file.c', 'hash.c', 'hash_index.c', 'host.c', 'json.c', 'json_file.c', 'memory.c', 'names.c', 'process.c', 'protect.c', 'stamp.c', 'text.c')
