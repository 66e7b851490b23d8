"""A mirror of the lab's registry that wants a login, given as USER:PASSWORD."""
import base64, http.client, http.server, shutil, sys


class Mirror(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        if self.headers["Authorization"] != "Basic " + base64.b64encode(sys.argv[1].encode()).decode():
            self.send_response(401)
            self.send_header("WWW-Authenticate", 'Basic realm="mirror"')
            self.end_headers()
            return
        registry = http.client.HTTPConnection("registry.lab.test", 5000)
        registry.request(self.command, self.path, headers={"Accept": self.headers["Accept"] or "*/*"})
        answer = registry.getresponse()
        self.send_response(answer.status)
        for header in answer.getheaders():
            self.send_header(*header)
        self.end_headers()
        shutil.copyfileobj(answer, self.wfile)

    do_HEAD = do_GET


http.server.ThreadingHTTPServer(("", 5001), Mirror).serve_forever()
