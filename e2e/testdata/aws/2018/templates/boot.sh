#!/bin/sh
start-workers --queue ${queue} --count ${workers / 2} --home $$HOME
