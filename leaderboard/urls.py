from django.urls import path

from leaderboard import api
from leaderboard.views import board

urlpatterns = [
    path("api/v1/tasks/<slug:slug>/leaderboard/", api.Leaderboard.as_view(), name="api_leaderboard"),
    path("tasks/<slug:slug>/leaderboard/", board.board, name="leaderboard"),
    path("tasks/<slug:slug>/leaderboard.csv", board.as_csv, name="leaderboard_csv"),
    path("tasks/<slug:slug>/leaderboard/theatre/", board.theatre, name="theatre"),
    path("tasks/<slug:slug>/leaderboard/embed/", board.embed, name="embed"),
]
