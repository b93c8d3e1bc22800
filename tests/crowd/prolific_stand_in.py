"""A local server that follows Prolific's documented API, with paging, 429s and a payment that can hang."""

import json
import re
import threading
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

TOKEN = "stand-in-token"


class Handler(BaseHTTPRequestHandler):
    def answer(self):
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "null")
        known = self.headers["Authorization"] == f"Token {TOKEN}"
        code, reply = (
            self.server.route(f"{self.command} {self.path.removeprefix('/api/v1/')}", body) if known else (401, {})
        )
        if code:
            self.send_response(code)
            self.send_header("Content-Type", "application/json")
            self.send_header("Retry-After", "0")
            self.end_headers()
            self.wfile.write(json.dumps(reply).encode())

    do_GET = do_POST = answer

    def log_message(self, *arguments):
        pass


class Prolific(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/api/v1/"
        self.study, self.submissions, self.batches = {}, {}, {}
        self.paid, self.busy, self.hang = Counter(), 0, None
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def route(self, call, body):
        if self.busy:
            self.busy -= 1
            return 429, {}
        if call == "POST study-cost-calculator/":
            return 200, {"total_cost": body["reward"] * body["total_available_places"] * 4 / 3}
        if call == "POST studies/":
            self.study = {**body, "id": "study1", "status": "UNPUBLISHED"}
            return 201, self.study
        if call == "GET studies/study1/":
            return 200, self.study
        if call == "POST studies/study1/transition/":
            moves = {("UNPUBLISHED", "PUBLISH"): "ACTIVE", ("ACTIVE", "PAUSE"): "PAUSED", ("PAUSED", "START"): "ACTIVE"}
            self.study["status"] = moves[self.study["status"], body["action"]]
            return 200, self.study
        if match := re.fullmatch(r"GET studies/study1/submissions/(?:\?page=(\d+))?", call):
            page = int(match[1] or 1)
            rows = list(self.submissions.values())[2 * page - 2 : 2 * page]
            links = {"next": {"href": f"{self.url}studies/study1/submissions/?page={page + 1}"}}
            return (200, {"results": rows, "_links": links}) if rows or page == 1 else (404, {})
        return self.payments(call, body)

    def payments(self, call, body):
        if call == "POST submissions/bonus-payments/":
            amounts = {
                who: round(100 * float(amount)) for who, amount in re.findall(r"(\w+),(\S+)", body["csv_bonuses"])
            }
            self.batches[name := f"batch{len(self.batches)}"] = amounts
            return 201, {"id": name, "total_amount": sum(amounts.values()) * 4 / 3}
        if match := re.fullmatch(r"POST bulk-bonus-payments/(\w+)/pay/", call):
            self.paid.update(self.batches[match[1]])  # again each time, as the real one does
            if self.hang:
                self.hang.wait(10)
                return None, None
            return 202, "accepted"
        if (match := re.fullmatch(r"POST submissions/(\w+)/transition/", call)) and body["action"] == "APPROVE":
            self.submissions[match[1]]["status"] = "APPROVED"
            self.paid[match[1]] += self.study["reward"]
            return 200, {}
        if (match := re.fullmatch(r"GET submissions/(\w+)/", call)) and match[1] in self.submissions:
            return 200, self.submissions[match[1]]
        return 404, {}

    def start_sitting(self, person):
        session = f"session{person}"
        self.submissions[session] = {"id": session, "participant": person, "study_id": "study1", "status": "ACTIVE"}
        link = self.study["external_study_url"].replace("{{%PROLIFIC_PID%}}", person)
        return link.replace("{{%STUDY_ID%}}", "study1").replace("{{%SESSION_ID%}}", session)
