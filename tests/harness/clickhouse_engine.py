"""A program: today's ClickHouse engine, from its makers' library, behind its HTTP interface.

Usage: clickhouse_engine.py LIBRARY FOLDER PORT
"""
import ctypes
import gzip
import http.server
import json
import sys
import urllib.parse


class Engine:
    def __init__(self, library, folder):
        self.library = ctypes.CDLL(library)
        pointer, text = ctypes.c_void_p, ctypes.c_char_p
        for name, result, *parameters in (
                ("connect", ctypes.POINTER(pointer), ctypes.c_int, ctypes.POINTER(text)),
                ("query", pointer, pointer, text, text), ("result_error", text, pointer),
                ("result_buffer", pointer, pointer), ("result_length", ctypes.c_size_t, pointer),
                ("destroy_query_result", None, pointer)):
            function = getattr(self.library, f"chdb_{name}")
            function.restype, function.argtypes = result, parameters
        arguments = (text * 2)(b"clickhouse", f"--path={folder}".encode())
        self.connection = self.library.chdb_connect(2, arguments)[0]

    def query(self, statement):
        result = self.library.chdb_query(self.connection, statement, b"TabSeparated")
        try:
            if error := self.library.chdb_result_error(result):
                raise ValueError(error.decode())
            length = self.library.chdb_result_length(result)
            return ctypes.string_at(self.library.chdb_result_buffer(result), length)
        finally:
            self.library.chdb_destroy_query_result(result)


class Handler(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        settings = dict(urllib.parse.parse_qsl(urllib.parse.urlsplit(self.path).query))
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if self.headers["Content-Encoding"] == "gzip":
            body = gzip.decompress(body)
        statement = f"{settings.pop('query', '')}\n".encode() + body
        database = settings.pop("database", "default")
        settings.pop("wait_end_of_query", None)
        settings.setdefault("output_format_json_quote_64bit_integers", "DEFAULT")
        try:
            engine.query(f"USE {database}".encode())
            for name, value in settings.items():
                engine.query(f"SET {name} = {value}".encode())
            status, reply = 200, engine.query(statement)
        except ValueError as error:
            status = 500
            reply = json.dumps({"data": [], "exception": str(error)}, indent="\t").encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(reply)))
        self.end_headers()
        self.wfile.write(reply)


if __name__ == "__main__":
    engine = Engine(sys.argv[1], sys.argv[2])
    server = http.server.HTTPServer(("127.0.0.1", int(sys.argv[3])), Handler)
    print("Ready for connections", flush=True)
    server.serve_forever()
