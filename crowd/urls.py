from django.urls import path

from crowd import api, views

urlpatterns = [
    path("label/from/<slug:link>/", views.arrive, name="arrive"),
    path("label/<slug:link>/", views.label, name="label"),
    path("label/<slug:link>/next/", views.next_item, name="label_next"),
    path("label/<slug:link>/answer/", views.answer, name="label_answer"),
    path("api/v1/campaigns/<slug:slug>/next/", api.Next.as_view(), name="api_next"),
    path("api/v1/campaigns/<slug:slug>/answers/", api.Answers.as_view(), name="api_answers"),
]
