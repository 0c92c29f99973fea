# @package model
contributions: gain
